#include <math.h>
#include <string.h>

#include "cli/commands/local.h"
#include "cli/commands/supervise.h"
#include "cli/output/terminal.h"
#include "judged/compare/compare.h"

static void print_result(const cJSON *entry)
{
    const char *result = json_get_text(entry, "result");
    bool differs = text_among(result, "faster slower");
    printf("%s%s%s",
           differs ? terminal_colour(text_equal(result, "faster") ? STYLE_GOOD : STYLE_BAD) : "",
           result, differs ? terminal_colour(STYLE_PLAIN) : "");
}

static double end_of(const cJSON *entry, int which)
{
    return cJSON_GetNumberValue(cJSON_GetArrayItem(json_get(entry, "ci"), which));
}

static void print_cases(const cJSON *cases)
{
    const cJSON *entry;
    int width = (int)strlen("case");
    cJSON_ArrayForEach (entry, cases)
        width = (int)fmax(width, (double)strlen(json_get_text(entry, "name")));
    printf("\n%s%-*s        A µs        B µs    B / A     %.0f%% interval%s\n",
           terminal_colour(STYLE_DIM), width, "case", 100 * RATIO_CONFIDENCE,
           terminal_colour(STYLE_PLAIN));
    cJSON_ArrayForEach (entry, cases) {
        AUTO_FREE char *interval = text_format("%.3f-%.3f", end_of(entry, 0), end_of(entry, 1));
        printf("%-*s %11.1f %11.1f %8.3f %16s  ", width, json_get_text(entry, "name"),
               json_get_number(entry, "a_us"), json_get_number(entry, "b_us"),
               json_get_number(entry, "ratio"), interval);
        print_result(entry);
        putchar('\n');
    }
}

/* A side that failed is shown as `kjudge run` would show it. */
static void print_comparison(const cJSON *document, char *const paths[2])
{
    const char *failed = json_get_text(document, "failed");
    if (failed) {
        bool is_b = text_equal(failed, "b");
        printf("%s (%s) failed, so nothing is compared\n", is_b ? "B" : "A", paths[is_b]);
        terminal_print_report(json_get(document, failed));
        return;
    }
    const cJSON *first = json_get(document, "a");
    printf("%s on %s (%s); suite %s, %s clock\nA is %s and B is %s; both are accepted\n",
           json_get_text(first, "problem"), json_get_text(first, "device"),
           json_get_text(first, "device_model"), json_get_text(first, "suite"),
           json_get_text(first, "clock"), paths[0], paths[1]);
    print_cases(json_get(document, "cases"));
    putchar('\n');
    terminal_print_notes(first);
    print_result(document);
    printf(": B takes %.3f of A's time (%.3f to %.3f)\n", json_get_number(document, "ratio"),
           end_of(document, 0), end_of(document, 1));
}

static int plan_both(const local_judge *judge, char *const paths[2], job_request requests[2],
                     job_plan plans[2])
{
    for (int side = 0; side < 2; side++) {
        errmsg error;
        int status = local_plan(judge, &paths[side], 1, &requests[side], &plans[side]);
        if (status != 0)
            return status;
        if (!compare_check_plan(&requests[side], &plans[side], &error))
            return cli_fail(EXIT_USAGE, "%s", error.text);
    }
    if (plans[0].device != plans[1].device)
        return cli_fail(EXIT_USAGE, "A runs on %s and B on %s; a comparison needs one device",
                        plans[0].device->name, plans[1].device->name);
    return 0;
}

static int compare_and_print(const local_judge *judge, char *const paths[2],
                             const job_request requests[2], const job_plan plans[2])
{
    CLEANUP(compare_free) compare_report report;
    compare_run(requests, judge->target, plans, supervise_progress, &report);
    terminal_clear_progress();
    AUTO_FREE char *of_a = local_replay_subject(judge, &paths[0], 1);
    AUTO_FREE char *of_b = local_replay_subject(judge, &paths[1], 1);
    report.sides[0].replay_subject = of_a;
    report.sides[1].replay_subject = of_b;
    AUTO_JSON cJSON *document = compare_to_json(&report);
    judge->as_json ? cli_print_json(document) : print_comparison(document, paths);
    return verdict_exit_status(compare_verdict(&report));
}

typedef struct {
    const local_judge *judge;
    char *const *paths;
} compare_order;

static int compare_in_child(const void *context)
{
    const compare_order *order = context;
    job_request requests[2] = {0};
    job_plan plans[2];
    int status = plan_both(order->judge, order->paths, requests, plans);
    if (status == 0)
        status = compare_and_print(order->judge, order->paths, requests, plans);
    request_free(&requests[0]);
    request_free(&requests[1]);
    return status;
}

int cli_compare(int argc, char **argv)
{
    CLEANUP(local_close) local_judge judge = {0};
    int first = cli_parse(argc, argv, (const cli_option[]){LOCAL_OPTIONS(judge), {0}}, 3, 3);
    int status = local_open(&judge, argv[first]);
    if (status != 0)
        return status;
    errmsg why;
    compare_order order = {&judge, argv + first + 1};
    status = supervise(judge.asked.limits.job_s, compare_in_child, &order, &why);
    return status >= 0 ? status : cli_fail(EXIT_JUDGE_FAILED, "%s", why.text);
}
