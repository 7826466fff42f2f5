#include <limits.h>

#include "cli/commands/local.h"
#include "cli/commands/supervise.h"
#include "cli/commands/watch.h"
#include "cli/output/html.h"
#include "cli/output/terminal.h"
#include "common/file.h"

typedef struct {
    local_judge judge;
    char *const *paths;
    int path_count;
    const char *html_path, *profile_path;
} run_order;

static bool save_profile(const run_order *order, const profile_report *profile, errmsg *error)
{
    if (profile->raw.size == 0)
        return true;
    const char *path = order->profile_path ? order->profile_path : profile->file_name;
    if (!file_replace(path, profile->raw.data, profile->raw.size, 0644, error))
        return false;
    cli_fail(0, "the raw report of %s is in %s", profile->tool, path);
    return true;
}

static int print_report(const run_order *order, const job_report *report)
{
    errmsg error;
    bool saved = save_profile(order, &report->profile, &error);
    AUTO_JSON cJSON *document = report_to_json(report, true);
    (order->judge.as_json ? cli_print_json : terminal_print_report)(document);
    if (!saved || (order->html_path && !html_write(order->html_path, document, &error)))
        return cli_fail(EXIT_JUDGE_FAILED, "%s", error.text);
    return verdict_exit_status(report->result.verdict);
}

static int judge_in_child(const void *context)
{
    const run_order *order = context;
    const local_judge *judge = &order->judge;
    CLEANUP(request_free) job_request request;
    job_plan plan;
    int status = local_plan(judge, order->paths, order->path_count, &request, &plan);
    if (status != 0)
        return status;
    CLEANUP(report_free) job_report report;
    job_run(&request, judge->target, &plan, supervise_progress, &report);
    terminal_clear_progress();
    AUTO_FREE char *subject = local_replay_subject(judge, order->paths, order->path_count);
    report.replay_subject = subject;
    return print_report(order, &report);
}

static int judge_and_print(const run_order *order)
{
    errmsg why;
    int status = supervise(order->judge.asked.limits.job_s, judge_in_child, order, &why);
    if (status >= 0)
        return status;
    CLEANUP(report_free) job_report report;
    job_refuse(&order->judge.asked, &why, &report);
    return print_report(order, &report);
}

/* Only a mistake in the command itself ends it, or a stdout that takes no more. */
static int judge_on_each_save(const run_order *order)
{
    watch files = watch_start(order->paths, order->path_count, &order->judge.asked.limits,
                              order->judge.asked.language);
    if (judge_and_print(order) == EXIT_USAGE)
        return EXIT_USAGE;
    while (fflush(stdout) == 0) {
        fputs("\nwaiting for the next save; Ctrl-C ends this\n", stderr);
        watch_wait(&files);
        judge_and_print(order);
    }
    return EXIT_JUDGE_FAILED;
}

int cli_run(int argc, char **argv)
{
    run_order order = {0};
    bool watching = false;
    const cli_option options[] = {
        RUN_OPTIONS(order.judge),
        {"html", &order.html_path, NULL},
        {"profile-to", &order.profile_path, NULL},
        {"watch", NULL, &watching},
        {0},
    };
    int first = cli_parse(argc, argv, options, 2, INT_MAX);
    order.paths = argv + first + 1;
    order.path_count = argc - first - 1;

    errmsg error;
    if (order.profile_path && !text_equal(order.judge.asked.mode, "profile"))
        return cli_fail(EXIT_USAGE, "--profile-to goes with --mode profile");
    if (watching && text_equal(order.paths[0], "-"))
        return cli_fail(EXIT_USAGE, "--watch needs files, and cannot watch stdin");
    if (order.html_path && !html_check_path(order.html_path, &error))
        return cli_fail(EXIT_USAGE, "%s", error.text);
    int status = local_open(&order.judge, argv[first]);
    if (status == 0)
        status = watching ? judge_on_each_save(&order) : judge_and_print(&order);
    local_close(&order.judge);
    return status;
}
