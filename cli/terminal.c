#include "cli/terminal.h"

#include <math.h>

enum { MAX_LOG_LINES = 40 };

static bool is_terminal(int fd)
{
    return isatty(fd) && !text_equal(getenv("TERM"), "dumb");
}

const char *terminal_colour(terminal_style style)
{
    static const char *const codes[] = {[STYLE_GOOD] = "\033[1;32m",
                                        [STYLE_BAD] = "\033[1;31m",
                                        [STYLE_WARNING] = "\033[1;33m",
                                        [STYLE_DIM] = "\033[2m",
                                        [STYLE_PLAIN] = "\033[0m"};
    const char *no_colour = getenv("NO_COLOR");
    return is_terminal(STDOUT_FILENO) && !(no_colour && *no_colour) ? codes[style] : "";
}

void terminal_clear_progress(void)
{
    if (is_terminal(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

void terminal_show_progress(const job_progress *progress)
{
    bool waiting = text_equal(progress->stage, "waiting");
    if (!waiting && !is_terminal(STDERR_FILENO))
        return;
    terminal_clear_progress();
    if (waiting)
        fprintf(stderr, "waiting for another job to leave the device; lslocks shows which%s",
                is_terminal(STDERR_FILENO) ? "" : "\n");
    else if (progress->total == 0)
        fprintf(stderr, "%s", progress->stage);
    else
        fprintf(stderr, "%s %.40s: %s %d of %d", progress->stage,
                progress->case_name ? progress->case_name : "a hidden case",
                text_equal(progress->stage, "timing") ? "call" : "case", progress->done + 1,
                progress->total);
}

static const char *text_of(const cJSON *object, const char *key)
{
    const char *text = json_get_text(object, key);
    return text ? text : "";
}

static void print_verdict(const char *name, int width)
{
    printf("%s%-*s%s", terminal_colour(text_equal(name, "accepted") ? STYLE_GOOD : STYLE_BAD),
           width, name, terminal_colour(STYLE_PLAIN));
}

static void print_times(const cJSON *entry, const cJSON *peaks)
{
    double time_us = json_get_number(entry, "time_us");
    double flops = json_get_number(entry, "flops"), bytes = json_get_number(entry, "bytes");
    const cJSON *ends = json_get(entry, "ci_us");
    AUTO_FREE char *interval =
        text_format("%.1f-%.1f", cJSON_GetNumberValue(cJSON_GetArrayItem(ends, 0)),
                    cJSON_GetNumberValue(cJSON_GetArrayItem(ends, 1)));
    /* The rate that sets the bound is the one worth raising. */
    bool by_memory =
        bytes / json_get_number(peaks, "gb_per_s") >= flops / json_get_number(peaks, "gflops");
    printf(" %10.1f %19s %10.1f %9.1f %7.1f %-7s", time_us, interval,
           json_get_number(entry, "baseline_us"), json_get_number(entry, "bound_us"),
           (by_memory ? bytes : flops) / time_us / 1e3, by_memory ? "GB/s" : "GFLOP/s");
    if (!isnan(json_get_number(entry, "score")))
        printf(" %6.2f", json_get_number(entry, "score"));
}

static void print_hidden_values(const cJSON *entry)
{
    printf(" %shidden", terminal_colour(STYLE_DIM));
    const cJSON *value;
    cJSON_ArrayForEach (value, json_get(entry, "values"))
        printf(" %s=%.10g", value->string, value->valuedouble);
    printf("%s", terminal_colour(STYLE_PLAIN));
}

static void print_cases(const cJSON *report)
{
    const cJSON *cases = json_get(report, "cases"), *entry;
    int name_width = (int)strlen("case"), verdict_width = 0;
    bool any_timed = false;
    cJSON_ArrayForEach (entry, cases) {
        name_width = (int)fmax(name_width, (double)strlen(text_of(entry, "name")));
        verdict_width = (int)fmax(verdict_width, (double)strlen(text_of(entry, "verdict")));
        any_timed |= !isnan(json_get_number(entry, "time_us"));
    }
    if (verdict_width == 0)
        return;
    printf("\n%s%-*s  %-*s%s%s\n", terminal_colour(STYLE_DIM), name_width, "case",
           any_timed ? verdict_width : 0, "verdict",
           any_timed ? "    time µs        95% interval   baseline     bound    rate          score"
                     : "",
           terminal_colour(STYLE_PLAIN));
    cJSON_ArrayForEach (entry, cases) {
        bool timed = !isnan(json_get_number(entry, "time_us"));
        bool hidden = cJSON_IsTrue(json_get(entry, "hidden"));
        printf("%-*s  ", name_width, text_of(entry, "name"));
        print_verdict(text_of(entry, "verdict"), timed || hidden ? verdict_width : 0);
        if (timed)
            print_times(entry, json_get(report, "peaks"));
        if (hidden)
            print_hidden_values(entry);
        putchar('\n');
    }
}

/* Indented, so that nothing a kernel prints can pass for the judge's own words. */
static void print_log(const char *title, const char *log)
{
    if (!*log)
        return;
    printf("\n%s%s%s\n", terminal_colour(STYLE_DIM), title, terminal_colour(STYLE_PLAIN));
    for (int line = 0; *log && line < MAX_LOG_LINES; line++) {
        int length = (int)strcspn(log, "\n");
        printf("  | %.*s\n", length, log);
        log += length + (log[length] == '\n');
    }
    if (*log)
        printf("  (cut short; --json has more)\n");
}

void terminal_print_report(const cJSON *report)
{
    printf("%s in %s on %s (%s); suite %s, %s mode, %s clock\n", text_of(report, "problem"),
           text_of(report, "language"), text_of(report, "device"), text_of(report, "device_model"),
           text_of(report, "suite"), text_of(report, "mode"), text_of(report, "clock"));
    print_log("the compiler said:", text_of(report, "build_log"));
    print_log("the kernel printed:", text_of(report, "output"));
    print_log("in hidden cases the kernel printed:", text_of(report, "hidden_output"));
    print_cases(report);
    putchar('\n');
    const cJSON *note;
    cJSON_ArrayForEach (note, json_get(report, "notes"))
        printf("%snote%s: %s\n", terminal_colour(STYLE_WARNING), terminal_colour(STYLE_PLAIN),
               note->valuestring);
    print_verdict(text_of(report, "verdict"), 0);
    if (*text_of(report, "message"))
        printf(": %s", text_of(report, "message"));
    if (!isnan(json_get_number(report, "score")))
        printf(", score %.2f", json_get_number(report, "score"));
    putchar('\n');
    if (*text_of(report, "replay"))
        printf("replay: %s\n", text_of(report, "replay"));
}
