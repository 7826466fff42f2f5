/* kjudge job: becomes kjudge-job, which lies beside it. */
#include <libgen.h>

#include "cli/cli.h"
#include "common/file.h"

int cli_job(int argc, char **argv)
{
    const char *heartbeat = NULL;
    cli_parse(argc, argv, (const cli_option[]){{"heartbeat", &heartbeat, NULL}, {0}}, 0, 0);
    AUTO_FREE char *own = text_copy(file_own_path());
    AUTO_FREE char *program = text_format("%s/kjudge-job", dirname(own));
    execl(program, program, heartbeat, NULL);
    return cli_fail(EXIT_JUDGE_FAILED, "cannot run %s: %m; install kjudge again", program);
}
