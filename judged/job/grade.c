#include "judged/job/grade.h"

#include <math.h>

#include "scoring/score.h"

/* As a share of the baseline's time. Work that was counted from a reference may be more than a
 * kernel must do, as where it gathers a few rows of a table. */
static const double most_estimated_bound = 0.8;

static case_times times_of(const case_report *entry)
{
    return (case_times){entry->times.kernel_us, entry->times.baseline_us, entry->bound_us};
}

double grade_bound_us(const case_report *entry, device_peaks peaks)
{
    double bound_us = score_bound_us(entry->flops, entry->bytes, peaks.gflops, peaks.gb_per_s);
    return entry->is_work_estimated
               ? fmin(bound_us, most_estimated_bound * entry->times.baseline_us)
               : bound_us;
}

/* Returns a case whose baseline is no slower than its bound, if there is one. */
static const case_report *set_bounds(job_report *report, const problem_scoring *rule,
                                     bool *bound_beaten)
{
    const case_report *impossible = NULL;
    for (size_t i = 0; i < report->case_count; i++) {
        case_report *entry = &report->cases[i];
        if (!entry->timed)
            continue;
        entry->bound_us = grade_bound_us(entry, report->peaks);
        *bound_beaten |= entry->times.kernel_us < entry->bound_us;
        if (rule->point_count == 0 && entry->times.baseline_us <= entry->bound_us)
            impossible = entry;
    }
    return impossible;
}

bool grade_doubts_peaks(job_report *report, const problem_scoring *rule)
{
    bool bound_beaten = false;
    return set_bounds(report, rule, &bound_beaten) || bound_beaten;
}

/* One note, for the first case that gives cause. */
static void hold_if_suspect(job_report *report, const case_report *entry)
{
    if (!entry->timed || report->held)
        return;
    if (entry->times.too_much_unexplained)
        text_list_add(&report->notes,
                      "each call of case %s took at least %.0f µs more than the device accounts "
                      "for, so a server keeps this result off the board",
                      entry->spec->name, entry->times.unexplained_us);
    else if (score_is_suspect(times_of(entry)))
        text_list_add(&report->notes, "a time is under a third of the hardware bound, so a server "
                                      "keeps this result off the board");
    else
        return;
    report->held = true;
}

double grade_times(const problem_scoring *rule, case_times times)
{
    return rule->point_count > 0
               ? score_log_curve(times.kernel_us, rule->times_us, rule->scores, rule->point_count)
               : score_speed_of_light(times);
}

double grade_gain(const problem_scoring *rule, case_times times)
{
    case_times quicker = times;
    quicker.kernel_us *= 0.9;
    return grade_times(rule, quicker) - grade_times(rule, times);
}

static bottleneck bottleneck_at(const case_report *entry, device_peaks peaks)
{
    return bottleneck_of((call_costs){
        .call_us = entry->times.kernel_us,
        .overhead_us = entry->times.overhead_us,
        .memory_us = score_bound_us(0, entry->bytes, peaks.gflops, peaks.gb_per_s),
        .arithmetic_us = score_bound_us(entry->flops, 0, peaks.gflops, peaks.gb_per_s),
    });
}

static void set_gains(job_report *report, const problem_scoring *rule, double timed_count)
{
    for (size_t i = 0; i < report->case_count; i++) {
        case_report *entry = &report->cases[i];
        if (entry->timed)
            entry->gain = grade_gain(rule, times_of(entry)) / timed_count;
    }
}

bool grade_job(job_report *report, const problem_scoring *rule, bool all_passed)
{
    bool unused = false;
    const case_report *impossible = set_bounds(report, rule, &unused);
    double sum = 0, count = 0;
    for (size_t i = 0; i < report->case_count; i++) {
        case_report *entry = &report->cases[i];
        if (!entry->timed)
            continue;
        entry->score = impossible ? NAN : grade_times(rule, times_of(entry));
        entry->limited_by = bottleneck_at(entry, report->peaks);
        entry->gain = NAN;
        hold_if_suspect(report, entry);
        sum += entry->score;
        count++;
    }
    if (!all_passed)
        return false;
    if (impossible)
        return FAIL(&report->result.message,
                    "case %s: the baseline took %.1f µs, no more than the bound of %.1f µs, so the "
                    "peaks of %s (%g GFLOP/s, %g GB/s) are too low; correct them in the settings, "
                    "and recalibrate the board if there is one",
                    impossible->spec->name, impossible->times.baseline_us, impossible->bound_us,
                    report->device_model, report->peaks.gflops, report->peaks.gb_per_s);
    report->score = count > 0 ? score_round(sum / count) : NAN;
    set_gains(report, rule, count);
    return true;
}
