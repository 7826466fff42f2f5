#include "judged/doctor/doctor.h"

#include "cli/output/checklist.h"
#include "cli/usage.h"

int cli_doctor(int argc, char **argv)
{
    bool as_json = false;
    cli_parse(argc, argv, (const cli_option[]){{"json", NULL, &as_json}, {0}}, 0, 0);
    checklist found = checklist_begin(as_json);
    doctor_examine(&found);
    return checklist_end(&found) ? 0 : EXIT_JUDGE_FAILED;
}
