#include <signal.h>
#include <sodium.h>
#include <stdio.h>

#include "cli/remote/action.h"
#include "common/text.h"
#include "config.h"

static const command commands[] = {
    {"run", cli_run, "PROBLEM FILE...", "judge a kernel on this host",
     "  --device D     where to run it (default: the first device that runs its language)\n"
     "  --lang L       c, cpp, cuda, ascendc, triton, tilelang or pytorch (default: from the "
     "files)\n"
     "  --arch ARCH    the card that emu stands for: sm_80, sm_90 (default), maca or ascend\n"
     "  --mode M       ranked (default); test: the public cases once each, untimed; or profile\n"
     "  --suite S      full (default on cards), small (cpu), tiny (emu), or another of the "
     "problem's\n"
     "  --case NAME    only this case\n"
     "  --set NAME=VALUE  replace one of the problem's sizes; may be repeated\n"
     "  --as-published  add no hidden inputs to a weak problem, and tighten no tolerance\n"
     "  --seed N       repeat the inputs of an earlier run\n"
     "  --timeout S    the limit in seconds on the build, and on each call\n"
     "  --keep-going   run the remaining cases after one has failed\n"
     "  --require-kernel  a call that launches no kernel of the submission's own breaks a rule\n"
     "  --config FILE  take limits and peaks from a settings file\n"
     "  --json         print the report as JSON, and nothing else\n"
     "  --html FILE    also write the result page, with its charts, as one file\n"
     "  --recalibrate  measure this host's baselines and peaks again\n"
     "  --watch        judge again whenever a file is saved\n"
     "  --profile-to FILE  where profile mode saves the raw report (default: named for the case)\n"
     "  --no-sandbox   for your own code, on a host that forbids namespaces\n"},
    {"batch", cli_batch, "FILE|-", "judge many kernels: a JSON object a line, in and out",
     "  --jobs N       how many at once (default: enough for every core and card)\n"
     "  --config FILE  take devices, launchers, limits and peaks from a settings file\n"
     "  --no-resume    neither use nor keep the results of an interrupted run\n"
     "  --mode M       this and the rest as for 'kjudge run', for lines that do not have them\n"
     "  --device D     where to run them\n"
     "  --lang L       their language\n"
     "  --arch ARCH    the card that emu stands for\n"
     "  --suite S      the suite\n"
     "  --case NAME    only this case\n"
     "  --set NAME=VALUE  replace one of the problems' sizes; may be repeated\n"
     "  --as-published  add no hidden inputs to a weak problem, and tighten no tolerance\n"
     "  --seed N       repeat the inputs of an earlier run\n"
     "  --timeout S    the limit in seconds on each build, and on each call\n"
     "  --keep-going   run the remaining cases after one has failed\n"
     "  --require-kernel  a call that launches no kernel of the submission's own breaks a rule\n"
     "  --recalibrate  measure this host's baselines and peaks again\n"
     "  --json         changes nothing: the results are always JSON\n"
     "  --no-sandbox   for your own code, on a host that forbids namespaces\n"},
    {"compare", cli_compare, "PROBLEM A B", "measure whether kernel B is faster than A",
     "  --device D     where to run them (default: the first device that runs their language)\n"
     "  --lang L       the language of both (default: from the files)\n"
     "  --suite S      full (default on cards), small (cpu), or another of the problem's\n"
     "  --case NAME    only this case\n"
     "  --set NAME=VALUE  replace one of the problem's sizes; may be repeated\n"
     "  --as-published  add no hidden inputs to a weak problem, and tighten no tolerance\n"
     "  --seed N       repeat the inputs of an earlier run\n"
     "  --config FILE  take limits from a settings file\n"
     "  --json         print the comparison as JSON, and nothing else\n"
     "  --no-sandbox   for your own code, on a host that forbids namespaces\n"},
    {"problems", cli_problems, "[PROBLEM]", "list the problems, or show one's statement",
     "  --json         print JSON\n"},
    {"init", cli_init, "PROBLEM [FILE]", "write a starter that passes",
     "  --lang L       c (default), cpp, cuda, ascendc, triton or tilelang\n"},
    {"serve", cli_serve, "", "host a judge over HTTP",
     "  --data DIR          the database and the organiser's token (default: kjudge-data)\n"
     "  --listen HOST:PORT  default: 127.0.0.1:8080; port 0 takes any that is free\n"
     "  --config FILE       settings: limits, devices, problems and registration\n"},
    {"devices", cli_devices, "[DEVICE]", "list this host's devices",
     "  --check        also run each one's self-check, and exit with 3 if one fails\n"
     "  --json         print JSON\n"
     "  --no-sandbox   check without the sandbox\n"},
    {"doctor", cli_doctor, "", "prove that this host can judge, or say how to mend it",
     "  --json         print JSON\n"},
    {"problem", cli_problem, "new|check DIR",
     "start a problem, or prove that it tells right from wrong",
     "  --suite S      the suite to try wrong answers on (default: small)\n"
     "  --set NAME=VALUE  check with one of the problem's sizes replaced; may be repeated\n"
     "  --plugin       start a problem whose reference is in C, and needs no Python\n"
     "  --json         print JSON\n"},
    {"job", cli_job, "", "judge one job from stdin, with events on stdout",
     "  --heartbeat S  behind a launcher: send an event every S seconds, and end with stdin\n"
     "  --fork-servers DIR  the folder where a batch keeps its interpreters\n"
     "  --recalibrate  as for 'kjudge run'; no job can ask for this or the next\n"
     "  --no-sandbox   as for 'kjudge run'\n"},
    {"help", cli_help, "[COMMAND]", "list the commands, or one's options",
     "  --all          every command with its options\n"},
    {"complete", cli_complete, "-- WORD...", "list what the last word may become, for a shell", ""},
    {"login", cli_login, "[URL]", "save a server's address and your token, read from stdin",
     "  --register NAME    become a new user, where the server allows that\n"
     "  --invitation CODE  with --register, where it is by invitation\n"
     "  --rotate           replace all your tokens with a new one\n"
     "  --ca-file FILE     trust this certificate for the server\n"},
    {"logout", cli_logout, "", "forget the saved login", ""},
    {"submit", cli_submit, "PROBLEM FILE...", "have a server judge a kernel",
     "  --device D     where to run it (default: the best kind that runs its language)\n"
     "  --lang L       its language (default: from the files)\n"
     "  --mode M       ranked (default), test or profile, as for 'kjudge run'\n"
     "  --case NAME    only this public case; not in ranked mode\n"
     "  --no-wait      print the submission's id, and return\n"
     "  --patience S   how long a lost server is waited for (default: 120 seconds)\n"
     "  --json         print the report as JSON, and nothing else\n"},
    {"follow", cli_follow, "ID", "wait for a submission, and print its report",
     "  --patience S   how long a lost server is waited for (default: 120 seconds)\n"
     "  --json         print the report as JSON, and nothing else\n"},
};

int main(int argc, char **argv)
{
    usage_add(commands, COUNT_OF(commands));
    action_add_commands();
    if (argc < 2 || text_among(argv[1], "--help -h")) {
        usage_print_commands(argc < 2 ? stderr : stdout);
        return argc < 2 ? EXIT_USAGE : 0;
    }
    if (text_equal(argv[1], "--version"))
        return puts(PACKAGE_STRING) < 0 ? EXIT_JUDGE_FAILED : 0;
    int words;
    const command *chosen = usage_match(argv + 1, argc - 1, &words);
    if (!chosen)
        return usage_fail_unknown("", argv[1]);
    argv[words] = (char *)chosen->name;
    if (sodium_init() < 0)
        return cli_fail(EXIT_JUDGE_FAILED, "cannot get random numbers from the system");
    /* So that a low `ulimit -f` is an error with a message. */
    signal(SIGXFSZ, SIG_IGN);
    return cli_flush(chosen->run(argc - words, argv + words));
}
