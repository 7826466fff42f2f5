#include "cli/output/closeup.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "cli/output/chart.h"
#include "cli/output/colour.h"
#include "common/memory.h"
#include "common/text.h"

enum { MAX_ROWS = 12 };

static const struct {
    const char *limit, *in_words, *advice;
} limits[] = {
    {"memory", "memory", "move each byte once, in wide and contiguous accesses"},
    {"arithmetic", "arithmetic", "keep the vector or matrix units busy, from registers"},
    {"launch", "launch overhead", "do the work in fewer launches, or on fewer threads"},
};

static const cJSON *choose_case(const cJSON *report, int *timed_count)
{
    const cJSON *chosen = NULL, *entry;
    cJSON_ArrayForEach (entry, json_get(report, "cases")) {
        if (isnan(json_get_number(entry, "time_us")))
            continue;
        ++*timed_count;
        if (!chosen || json_get_number(entry, "gain_per_10_percent") >
                           json_get_number(chosen, "gain_per_10_percent"))
            chosen = entry;
    }
    return chosen;
}

static void print_rates(const cJSON *entry)
{
    double time_ns = json_get_number(entry, "time_us") * 1e3;
    double share = json_get_number(entry, "share_of_peak");
    printf("  %.1f GB/s and %.1f GFLOP/s", json_get_number(entry, "bytes") / time_ns,
           json_get_number(entry, "flops") / time_ns);
    if (!isnan(share))
        printf(", %.1f%% of the peak", 100 * share);
    putchar('\n');
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        if (text_equal(json_get_text(entry, "limited_by"), limits[i].limit))
            printf("  limited by %s: %s\n", limits[i].in_words, limits[i].advice);
    }
}

/* The kernel's author chose it, so it comes last and cannot start a line. */
static void end_with_name(const char *name)
{
    printf("  %.*s\n", name ? (int)strcspn(name, "\n") : 0, name ? name : "");
}

static void print_rest(int count)
{
    if (count > MAX_ROWS)
        printf("  (%d more; --json has them)\n", count - MAX_ROWS);
}

static int by_share(const void *a, const void *b)
{
    double left = json_get_number(*(const cJSON *const *)a, "share");
    double right = json_get_number(*(const cJSON *const *)b, "share");
    return (left < right) - (left > right);
}

static void print_launches(const cJSON *launches)
{
    int count = 0;
    AUTO_FREE const void **sorted =
        memory_alloc((size_t)cJSON_GetArraySize(launches) + 1, sizeof *sorted);
    const cJSON *launch;
    cJSON_ArrayForEach (launch, launches)
        sorted[count++] = launch;
    qsort(sorted, (size_t)count, sizeof *sorted, by_share);
    for (int i = 0; i < count && i < MAX_ROWS; i++) {
        double share = fmax(json_get_number(sorted[i], "share"), 0);
        printf("  ");
        chart_bar(share);
        printf(" %5.1f%% %9.1f µs %4g ×", 100 * share, json_get_number(sorted[i], "time_us"),
               json_get_number(sorted[i], "count"));
        end_with_name(json_get_text(sorted[i], "name"));
    }
    print_rest(count);
}

void closeup_print_case(const cJSON *report)
{
    int timed_count = 0;
    const cJSON *entry = choose_case(report, &timed_count);
    if (!entry)
        return;
    double gain = json_get_number(entry, "gain_per_10_percent");
    printf("\ncase %s", json_get_text(entry, "name") ?: "");
    if (!isnan(gain))
        printf("%s: 10%% less time would add %.2f to the score",
               timed_count > 1 && gain > 0 ? ", where a gain counts most" : "", gain);
    putchar('\n');
    print_rates(entry);
    chart_samples(json_get(entry, "samples_us"));
    print_launches(json_get(entry, "launches"));
    chart_roofline(report, entry);
}

void closeup_print_resources(const cJSON *report)
{
    int count = 0;
    const cJSON *row;
    cJSON_ArrayForEach (row, json_get(report, "resources")) {
        if (count == 0)
            printf("\n%sregisters  spilled bytes  shared bytes  kernel%s\n",
                   terminal_colour(STYLE_DIM), terminal_colour(STYLE_PLAIN));
        if (++count > MAX_ROWS)
            continue;
        double spilled = json_get_number(row, "spill_bytes");
        printf("%9.0f  %s%13.0f%s  %12.0f", json_get_number(row, "registers"),
               spilled > 0 ? terminal_colour(STYLE_WARNING) : "", spilled,
               spilled > 0 ? terminal_colour(STYLE_PLAIN) : "",
               json_get_number(row, "shared_bytes"));
        end_with_name(json_get_text(row, "kernel"));
    }
    print_rest(count);
}
