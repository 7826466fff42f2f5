#include <math.h>
#include <string.h>

#include "judged/compare/compare.h"

/* Five decimals, and the ends outwards, so that they hold 1 exactly when the words say so. */
static void add_ratio(cJSON *object, const double *log_ratios, size_t count)
{
    ratio_estimate estimate = ratio_estimate_of(log_ratios, count);
    estimate.interval[0] = floor(estimate.interval[0] * 1e5) / 1e5;
    estimate.interval[1] = ceil(estimate.interval[1] * 1e5) / 1e5;
    json_add_text(object, "result", ratio_in_words(estimate));
    json_add_number(object, "ratio", round(estimate.ratio * 1e5) / 1e5);
    cJSON_AddItemToObject(object, "ci", cJSON_CreateDoubleArray(estimate.interval, 2));
}

static double median_us(const double *times_us, size_t count)
{
    double sorted[RATIO_MAX_COUNT];
    memcpy(sorted, times_us, count * sizeof *sorted);
    return round(statistics_summarise(sorted, count).median * 1e3) / 1e3;
}

static cJSON *case_to_json(const compare_case *entry, size_t starts)
{
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "name", entry->name);
    add_ratio(object, entry->log_ratios, starts);
    json_add_number(object, "a_us", median_us(entry->times_us[0], starts));
    json_add_number(object, "b_us", median_us(entry->times_us[1], starts));
    json_add_number(object, "calls", entry->calls);
    return object;
}

cJSON *compare_to_json(const compare_report *report)
{
    static const char *const keys[] = {"a", "b"};
    bool complete = report->culprit < 0;
    cJSON *object = cJSON_CreateObject();
    if (complete) {
        add_ratio(object, report->log_ratios, report->starts);
    } else {
        cJSON_AddNullToObject(object, "result");
        cJSON_AddNullToObject(object, "ratio");
        cJSON_AddNullToObject(object, "ci");
    }
    json_add_number(object, "confidence", RATIO_CONFIDENCE);
    json_add_number(object, "starts", (double)report->starts);
    json_add_text(object, "verdict", verdict_name(compare_verdict(report)));
    json_add_text(object, "failed", complete ? NULL : keys[report->culprit]);
    cJSON *cases = cJSON_AddArrayToObject(object, "cases");
    for (size_t i = 0; complete && i < report->case_count; i++)
        cJSON_AddItemToArray(cases, case_to_json(&report->cases[i], report->starts));
    for (int side = 0; side < 2; side++)
        cJSON_AddItemToObject(object, keys[side], report_to_json(&report->sides[side], true));
    return object;
}
