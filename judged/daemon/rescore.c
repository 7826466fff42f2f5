#include "judged/daemon/rescore.h"

#include <math.h>

#include "judged/job/grade.h"

#define EACH_TIMED_CASE(entry, report)                                                             \
    for (cJSON * (entry) = next_timed(first_case(report)); entry;                                  \
         (entry) = next_timed((entry)->next))

static cJSON *first_case(const cJSON *report)
{
    return cJSON_GetArrayItem(json_get(report, "cases"), 0);
}

static cJSON *next_timed(cJSON *entry)
{
    while (entry && isnan(json_get_number(entry, "time_us")))
        entry = entry->next;
    return entry;
}

/* Leaves out a field that the report, being older, does not have. */
static void put(cJSON *object, const char *key, cJSON *value)
{
    if (json_get(object, key))
        cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
    else
        cJSON_Delete(value);
}

static void put_number(cJSON *object, const char *key, double number)
{
    put(object, key, isnan(number) ? cJSON_CreateNull() : cJSON_CreateNumber(number));
}

static device_peaks peaks_of(const cJSON *holder)
{
    const cJSON *peaks = json_get(holder, "peaks");
    return (device_peaks){json_get_number(peaks, "gflops"), json_get_number(peaks, "gb_per_s")};
}

static const char *const case_keys[] = {"name", "flops", "bytes"};

static bool is_same_case(const cJSON *one, const cJSON *other)
{
    bool same = true;
    for (size_t i = 0; i < COUNT_OF(case_keys); i++)
        same &= cJSON_Compare(json_get(one, case_keys[i]), json_get(other, case_keys[i]), true);
    return same;
}

static const cJSON *find_case(const cJSON *calibration, const cJSON *entry)
{
    const cJSON *known = cJSON_GetArrayItem(json_get(calibration, "baselines"), 0);
    while (known && !is_same_case(known, entry))
        known = known->next;
    return known;
}

/* The calibration's if it has the case at this size, and otherwise the case's own. */
static double baseline_for(const cJSON *calibration, const cJSON *entry)
{
    return json_get_number(find_case(calibration, entry) ?: entry, "baseline_us");
}

cJSON *rescore_complete_calibration(const cJSON *calibration, const cJSON *full_report)
{
    device_peaks known = peaks_of(calibration), own = peaks_of(full_report);
    cJSON *whole = cJSON_CreateObject();
    cJSON_AddItemToObject(
        whole, "peaks",
        settings_peaks_json((device_peaks){known.gflops > 0 ? known.gflops : own.gflops,
                                           known.gb_per_s > 0 ? known.gb_per_s : own.gb_per_s}));
    cJSON *list = calibration ? cJSON_Duplicate(json_get(calibration, "baselines"), true)
                              : cJSON_CreateArray();
    cJSON_AddItemToObject(whole, "baselines", list);
    EACH_TIMED_CASE (entry, full_report) {
        if (find_case(calibration, entry))
            continue;
        cJSON *item = cJSON_CreateObject();
        for (size_t i = 0; i < COUNT_OF(case_keys); i++)
            cJSON_AddItemToObject(item, case_keys[i],
                                  cJSON_Duplicate(json_get(entry, case_keys[i]), true));
        json_add_number(item, "baseline_us", json_get_number(entry, "baseline_us"));
        cJSON_AddItemToArray(list, item);
    }
    return whole;
}

bool rescore_is_current(const cJSON *report, const cJSON *calibration)
{
    bool current = cJSON_Compare(json_get(report, "peaks"), json_get(calibration, "peaks"), true);
    EACH_TIMED_CASE (entry, report)
        current &= baseline_for(calibration, entry) == json_get_number(entry, "baseline_us");
    return current;
}

/* The method outside-1 scored the median of the calls. Against today's baselines, its results get
 * the time that today's method takes from the same calls. */
static void retake_time(cJSON *entry)
{
    const cJSON *samples = json_get(entry, "samples_us"), *each;
    size_t count = 0;
    AUTO_FREE double *times_us =
        memory_alloc((size_t)cJSON_GetArraySize(samples) + 1, sizeof *times_us);
    cJSON_ArrayForEach (each, samples)
        times_us[count++] = cJSON_GetNumberValue(each);
    if (count == 0)
        return;
    sample_summary summary = statistics_summarise(times_us, count);
    put_number(entry, "time_us", summary.low);
    put(entry, "ci_us", cJSON_CreateDoubleArray(summary.low_interval, 2));
}

static case_times times_against(const cJSON *calibration, const cJSON *entry, const problem *target)
{
    case_report sized = {.flops = json_get_number(entry, "flops"),
                         .bytes = json_get_number(entry, "bytes"),
                         .is_work_estimated = grade_is_work_estimated(target),
                         .times.baseline_us = baseline_for(calibration, entry)};
    return (case_times){json_get_number(entry, "time_us"), sized.times.baseline_us,
                        grade_bound_us(&sized, peaks_of(calibration))};
}

static double to_places(double number, int places)
{
    return round(number * pow(10, places)) / pow(10, places);
}

static void rewrite_case(cJSON *entry, case_times times, device_peaks peaks)
{
    put_number(entry, "baseline_us", times.baseline_us);
    put_number(entry, "bound_us", to_places(times.bound_us, 3));
    put_number(entry, "speedup", to_places(times.baseline_us / times.kernel_us, 4));
    put_number(entry, "share_of_peak",
               to_places(bottleneck_share_of_peak(times.kernel_us, times.bound_us), 4));
    if (text_equal(json_get_text(entry, "limited_by"), "launch"))
        return;
    bottleneck limit = bottleneck_of((call_costs){
        .call_us = times.kernel_us,
        .memory_us = json_get_number(entry, "bytes") / peaks.gb_per_s / 1e3,
        .arithmetic_us = json_get_number(entry, "flops") / peaks.gflops / 1e3,
    });
    put(entry, "limited_by", cJSON_CreateString(bottleneck_name(limit)));
}

/* On a card a hold may have had a second cause, which only an organiser can rule on. */
static bool is_held_whatever_the_bound(const cJSON *report)
{
    bool for_bound = false;
    EACH_TIMED_CASE (entry, report)
        for_bound |= score_is_suspect((case_times){.kernel_us = json_get_number(entry, "time_us"),
                                                   .bound_us = json_get_number(entry, "bound_us")});
    return cJSON_IsTrue(json_get(report, "held")) &&
           (!for_bound || text_equal(json_get_text(report, "clock"), "device"));
}

void rescore_report(cJSON *report, const cJSON *calibration, const problem *target)
{
    const char *model = json_get_text(report, "device_model");
    const problem_scoring *rule = problem_scoring_for(target, model ? model : "");
    double count = 0, sum = 0, log_speedups = 0;
    EACH_TIMED_CASE (entry, report) {
        case_times times = times_against(calibration, entry, target);
        if (rule->point_count == 0 && !(times.baseline_us > times.bound_us))
            return;
        count++;
    }
    bool accepted = !isnan(json_get_number(report, "score"));
    bool held = is_held_whatever_the_bound(report);
    bool is_median = text_equal(json_get_text(report, "timing_method"), "outside-1");
    EACH_TIMED_CASE (entry, report) {
        if (is_median)
            retake_time(entry);
        case_times times = times_against(calibration, entry, target);
        double score = grade_times(rule, times);
        rewrite_case(entry, times, peaks_of(calibration));
        put_number(entry, "score", score_round(score));
        put_number(entry, "gain_per_10_percent",
                   accepted ? to_places(grade_gain(rule, times) / count, 3) : NAN);
        held |= score_is_suspect(times);
        sum += score;
        log_speedups += log(times.baseline_us / times.kernel_us);
    }
    if (is_median)
        put(report, "timing_method", cJSON_CreateString("outside-2"));
    put(report, "peaks", cJSON_Duplicate(json_get(calibration, "peaks"), true));
    put(report, "held", cJSON_CreateBool(held));
    put_number(report, "score", accepted ? score_round(sum / count) : NAN);
    put_number(report, "speedup", accepted ? to_places(exp(log_speedups / count), 4) : NAN);
}
