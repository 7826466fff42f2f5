#include "judged/compare/paired.h"

#include <math.h>
#include <string.h>

#include "common/memory.h"

/* On `cpu`, as a multiple of the same kernel's quickest call. */
static const double preempted_from = 1.5;

/* On `cpu` the median, where a ranked job takes the quick calls: load slows both of a pair. */
static double centre_of(clock_kind clock, double *samples, int count)
{
    sample_summary summary = statistics_summarise(samples, (size_t)count);
    return clock == CLOCK_KIND_DEVICE ? summary.mean : summary.median;
}

/* A comparison has too few calls for a median to outvote those that were preempted. Each is taken
 * to have been as long as the side's usual call. */
static void replace_preempted(double *times_us, int count)
{
    AUTO_FREE double *sorted = memory_alloc((size_t)count, sizeof *sorted);
    memcpy(sorted, times_us, (size_t)count * sizeof *sorted);
    double most_us = preempted_from * statistics_summarise(sorted, (size_t)count).least;
    size_t kept = 1;
    while (kept < (size_t)count && sorted[kept] <= most_us)
        kept++;
    double usual_us = statistics_summarise(sorted, kept).median;
    for (int i = 0; i < count; i++)
        times_us[i] = times_us[i] > most_us ? usual_us : times_us[i];
}

/* The caller frees them. */
static double *times_of_side(clock_kind clock, const paired_round *rounds, int count, int side)
{
    double *times_us = memory_alloc((size_t)count, sizeof *times_us);
    AUTO_FREE double *floor = memory_alloc((size_t)count, sizeof *floor);
    for (int i = 0; i < count; i++) {
        const call_reading *call = &rounds[i].sides[side];
        times_us[i] = clock == CLOCK_KIND_DEVICE ? call->span_us : call->outside_us;
        floor[i] = rounds[i].floor.outside_us;
    }
    if (clock == CLOCK_KIND_DEVICE)
        return times_us;
    bool disturbed;
    replace_preempted(times_us, count);
    return summary_less_floor(times_us, count, statistics_floor(floor, (size_t)count, &disturbed));
}

double paired_log_ratio(clock_kind clock, const paired_round *rounds, int count, double time_us[2])
{
    AUTO_FREE double *first = times_of_side(clock, rounds, count, 0);
    AUTO_FREE double *second = times_of_side(clock, rounds, count, 1);
    AUTO_FREE double *log_ratios = memory_alloc((size_t)count, sizeof *log_ratios);
    /* Each order by itself, so that whatever going first is worth cancels. */
    double sum = 0;
    for (int order = 0; order < 2; order++) {
        for (int i = order; i < count; i += 2)
            log_ratios[i / 2] = log(second[i] / first[i]);
        sum += centre_of(clock, log_ratios, count / 2);
    }
    time_us[0] = centre_of(clock, first, count);
    time_us[1] = centre_of(clock, second, count);
    return sum / 2;
}
