#include "cli/output/terminal.h"

#include <math.h>
#include <sys/param.h>
#include <uniwidth.h>

#include "cli/output/closeup.h"

enum { MAX_LOG_LINES = 40, MAX_PROFILE_LINES = 400 };

void terminal_clear_progress(void)
{
    if (terminal_is_interactive(STDERR_FILENO))
        fputs("\r\033[K", stderr);
}

static const char *unit_of(const char *stage)
{
    if (text_equal(stage, "comparing"))
        return "start";
    return text_equal(stage, "timing") ? "call" : "case";
}

void terminal_show_progress(const job_progress *progress)
{
    bool waiting = text_equal(progress->stage, "waiting");
    if (!waiting && !terminal_is_interactive(STDERR_FILENO))
        return;
    terminal_clear_progress();
    if (waiting)
        fprintf(stderr, "waiting for another job to leave the device; lslocks shows which%s",
                terminal_is_interactive(STDERR_FILENO) ? "" : "\n");
    else if (progress->total == 0)
        fprintf(stderr, "%s", progress->stage);
    else
        fprintf(stderr, "%s %.40s: %s %d of %d", progress->stage,
                progress->case_name ? progress->case_name : "a hidden case",
                unit_of(progress->stage), progress->done + 1, progress->total);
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

/* Each gives a cell's text, or NULL where the report lacks the field. */
typedef char *cell_form(const cJSON *value);

static char *number_as(const cJSON *value, double factor, int decimals, const char *unit)
{
    return cJSON_IsNumber(value)
               ? text_format("%.*f%s", decimals, value->valuedouble * factor, unit)
               : NULL;
}

static char *as_time(const cJSON *value)
{
    return number_as(value, 1, 1, "");
}

static char *as_points(const cJSON *value)
{
    return number_as(value, 1, 2, "");
}

static char *as_percent(const cJSON *value)
{
    return number_as(value, 100, 1, "%");
}

static char *as_interval(const cJSON *ends)
{
    if (!cJSON_IsArray(ends))
        return NULL;
    return text_format("%.1f-%.1f", cJSON_GetNumberValue(cJSON_GetArrayItem(ends, 0)),
                       cJSON_GetNumberValue(cJSON_GetArrayItem(ends, 1)));
}

static char *as_word(const cJSON *value)
{
    return cJSON_IsString(value) ? text_copy(value->valuestring) : NULL;
}

static const struct {
    const char *title, *key;
    cell_form *form;
} columns[] = {
    {"time µs", "time_us", as_time},
    {"95% interval", "ci_us", as_interval},
    {"baseline", "baseline_us", as_time},
    {"bound", "bound_us", as_time},
    {"of peak", "share_of_peak", as_percent},
    {"limit", "limited_by", as_word},
    {"score", "score", as_points},
    {"gain/10%", "gain_per_10_percent", as_points},
};

static int width_of(const char *text)
{
    return u8_strwidth((const uint8_t *)text, "UTF-8");
}

static void print_cell(const char *text, int width)
{
    if (width > 0)
        printf("  %*s%s", width - width_of(text), "", text);
}

/* 0 if no case has the field. */
static int column_width(const cJSON *cases, size_t column)
{
    int width = 0;
    const cJSON *entry;
    cJSON_ArrayForEach (entry, cases) {
        AUTO_FREE char *text = columns[column].form(json_get(entry, columns[column].key));
        if (text)
            width = MAX(width, MAX(width_of(text), width_of(columns[column].title)));
    }
    return width;
}

static void print_times(const cJSON *entry, const int *widths)
{
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        AUTO_FREE char *text = columns[i].form(json_get(entry, columns[i].key));
        print_cell(text ? text : "", widths[i]);
    }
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
    cJSON_ArrayForEach (entry, cases) {
        name_width = (int)fmax(name_width, (double)strlen(text_of(entry, "name")));
        verdict_width = (int)fmax(verdict_width, (double)strlen(text_of(entry, "verdict")));
    }
    if (verdict_width == 0)
        return;
    int widths[COUNT_OF(columns)];
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        widths[i] = column_width(cases, i);
    printf("\n%s%-*s  %-*s", terminal_colour(STYLE_DIM), name_width, "case",
           widths[0] ? verdict_width : 0, "verdict");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        print_cell(columns[i].title, widths[i]);
    printf("%s\n", terminal_colour(STYLE_PLAIN));
    cJSON_ArrayForEach (entry, cases) {
        bool timed = !isnan(json_get_number(entry, "time_us"));
        bool hidden = cJSON_IsTrue(json_get(entry, "hidden"));
        printf("%-*s  ", name_width, text_of(entry, "name"));
        print_verdict(text_of(entry, "verdict"), timed || hidden ? verdict_width : 0);
        if (timed)
            print_times(entry, widths);
        if (hidden)
            print_hidden_values(entry);
        putchar('\n');
    }
}

/* Indented, so that nothing a kernel prints can pass for the judge's own words. */
static void print_log(const char *title, const char *log, int max_lines)
{
    if (!*log)
        return;
    printf("\n%s%s%s\n", terminal_colour(STYLE_DIM), title, terminal_colour(STYLE_PLAIN));
    for (int line = 0; *log && line < max_lines; line++) {
        int length = (int)strcspn(log, "\n");
        printf("  | %.*s\n", length, log);
        log += length + (log[length] == '\n');
    }
    if (*log)
        printf("  (cut short; --json has more)\n");
}

void terminal_print_notes(const cJSON *report)
{
    const cJSON *note;
    cJSON_ArrayForEach (note, json_get(report, "notes"))
        printf("%snote%s: %s\n", terminal_colour(STYLE_WARNING), terminal_colour(STYLE_PLAIN),
               note->valuestring);
}

static void print_profile(const cJSON *profile)
{
    AUTO_FREE char *title = text_format("%s found:", text_of(profile, "tool"));
    print_log(title, text_of(profile, "summary"), MAX_PROFILE_LINES);
}

static void print_usage(const cJSON *report)
{
    const cJSON *operators = json_get(report, "library_operators"), *name;
    if (!cJSON_IsArray(operators))
        return;
    printf("own kernels in a call: %.0f; PyTorch's operators:%s",
           json_get_number(report, "own_kernels"), operators->child ? "" : " none");
    cJSON_ArrayForEach (name, operators)
        printf(" %s", cJSON_GetStringValue(name) ?: "");
    putchar('\n');
}

void terminal_print_report(const cJSON *report)
{
    printf("%s in %s on %s (%s); suite %s, %s mode, %s clock\n", text_of(report, "problem"),
           text_of(report, "language"), text_of(report, "device"), text_of(report, "device_model"),
           text_of(report, "suite"), text_of(report, "mode"), text_of(report, "clock"));
    print_log("the compiler said:", text_of(report, "build_log"), MAX_LOG_LINES);
    print_log("the kernel printed:", text_of(report, "output"), MAX_LOG_LINES);
    print_log("in hidden cases the kernel printed:", text_of(report, "hidden_output"),
              MAX_LOG_LINES);
    print_cases(report);
    closeup_print_case(report);
    closeup_print_resources(report);
    print_profile(json_get(report, "profile"));
    putchar('\n');
    print_usage(report);
    terminal_print_notes(report);
    print_verdict(text_of(report, "verdict"), 0);
    if (*text_of(report, "message"))
        printf(": %s", text_of(report, "message"));
    if (!isnan(json_get_number(report, "score")))
        printf(", score %.2f", json_get_number(report, "score"));
    putchar('\n');
    if (*text_of(report, "replay"))
        printf("replay: %s\n", text_of(report, "replay"));
}
