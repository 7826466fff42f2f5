/* kjudge job: becomes kjudge-job, which lies beside it. */
#include <libgen.h>

#include "cli/usage.h"
#include "common/file.h"

int cli_job(int argc, char **argv)
{
    const char *heartbeat = NULL;
    const cli_option options[] = {{"heartbeat", &heartbeat, NULL},
                                  {"fork-servers", &(const char *){NULL}, NULL},
                                  {"recalibrate", NULL, &(bool){false}},
                                  {"no-sandbox", NULL, &(bool){false}},
                                  {0}};
    cli_parse(argc, argv, options, 0, 0);
    AUTO_FREE char *own = text_copy(file_own_path());
    AUTO_FREE char *program = text_format("%s/kjudge-job", dirname(own));
    argv[0] = program;
    execv(program, argv);
    return cli_fail(EXIT_JUDGE_FAILED, "cannot run %s: %m; install kjudge again", program);
}
