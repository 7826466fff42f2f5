#include "judged/measure/reading.h"

#include <math.h>
#include <string.h>

#include "scoring/bottleneck.h"

/* A kernel can read faster than the floor by chance, and a time must be positive. */
static const double least_us = 0.01;

/* What an honest call may spend on the host before its first launch, mostly in Python's dispatch,
 * and by how much of itself any long interval may wander. */
static const double dispatch_us = 1000, wander = 0.25;

/* In a comparison on `cpu`, as a multiple of the same kernel's quickest call. */
static const double preempted_from = 1.5;

/* One field of one runner's call in each round. The caller frees it. */
static double *column(const round_reading *rounds, int count, size_t offset)
{
    double *samples = memory_alloc((size_t)count, sizeof *samples);
    for (int i = 0; i < count; i++)
        memcpy(&samples[i], (const char *)&rounds[i] + offset, sizeof *samples);
    return samples;
}

#define COLUMN(field) column(rounds, count, offsetof(round_reading, field))

/* Frees the samples. */
static sample_summary summary_of(double *samples, int count)
{
    sample_summary summary = statistics_summarise(samples, (size_t)count);
    free(samples);
    return summary;
}

static double *less_floor(double *samples, int count, double floor_us)
{
    for (int i = 0; i < count; i++)
        samples[i] = fmax(samples[i] - floor_us, least_us);
    return samples;
}

/* The median, since preemption makes outliers. */
static void by_outside_clock(const round_reading *rounds, int count, case_reading *self)
{
    AUTO_FREE double *floor = COLUMN(floor.outside_us);
    double floor_us = self->floor_us = statistics_floor(floor, (size_t)count, &self->disturbed);
    self->samples_us = less_floor(COLUMN(kernel.outside_us), count, floor_us);
    self->kernel = summary_of(less_floor(COLUMN(kernel.outside_us), count, floor_us), count);
    self->kernel_us = self->kernel.median;
    memcpy(self->interval_us, self->kernel.median_interval, sizeof self->interval_us);
    self->baseline_us =
        summary_of(less_floor(COLUMN(baseline.outside_us), count, floor_us), count).median;
    /* The floor is off the time, but waking a kernel's threads and caches costs about as much. */
    self->overhead_us = fmin(floor_us, self->kernel_us);
}

/* Every call is checked, so even the quickest has done all the work: load on the host cannot raise
 * that one much, and a span that is forged only now and then still lowers the mean. The copies
 * vary by more than a call may take, so the call is also held against the span by itself. */
static void cross_check(const round_reading *rounds, int count, case_reading *self)
{
    sample_summary empty_call = summary_of(COLUMN(floor.outside_us), count);
    sample_summary empty_round = summary_of(COLUMN(floor.round_us), count);
    double in_call =
        summary_of(COLUMN(kernel.outside_us), count).least - empty_call.median - self->kernel_us;
    double in_round =
        summary_of(COLUMN(kernel.round_us), count).least - empty_round.median - self->kernel_us;
    double allowed_us = dispatch_us + wander * self->kernel_us;
    self->floor_us = empty_call.median;
    self->unexplained_us = fmax(0, fmax(in_call, in_round));
    self->too_much_unexplained =
        in_call > allowed_us || in_round > allowed_us + dispatch_us + wander * empty_round.median;
}

/* Events record no launches, but do give the empty kernel a span. */
static double overhead_on_card(const round_reading *rounds, int count, const case_reading *self)
{
    double busy_us = 0, launches = 0;
    for (uint32_t i = 0; i < self->launches.launch_count; i++) {
        busy_us += self->launches.launches[i].time_us;
        launches += self->launches.launches[i].count;
    }
    return launches > 0 ? bottleneck_launch_us(self->kernel_us, busy_us / count, launches / count)
                        : summary_of(COLUMN(floor.span_us), count).median;
}

static void by_device_clock(const round_reading *rounds, int count, case_reading *self)
{
    self->samples_us = COLUMN(kernel.span_us);
    self->kernel = summary_of(COLUMN(kernel.span_us), count);
    self->kernel_us = self->kernel.mean;
    self->interval_us[0] = fmax(self->kernel.mean_interval[0], self->kernel.least);
    self->interval_us[1] = self->kernel.mean_interval[1];
    self->baseline_us = summary_of(COLUMN(baseline.span_us), count).mean;
    self->overhead_us = overhead_on_card(rounds, count, self);
    cross_check(rounds, count, self);
}

void reading_summarise(clock_kind clock, const round_reading *rounds, int count,
                       case_reading *summary)
{
    summary->calls = count;
    (clock == CLOCK_KIND_DEVICE ? by_device_clock : by_outside_clock)(rounds, count, summary);
}

void reading_add_launches(runner_span *sums, const runner_span *call)
{
    for (uint32_t i = 0; i < call->launch_count && i < RUNNER_MAX_LAUNCHES; i++) {
        runner_launch launch = call->launches[i];
        launch.name[sizeof launch.name - 1] = '\0';
        uint32_t at = 0;
        while (at < sums->launch_count && !text_equal(sums->launches[at].name, launch.name))
            at++;
        if (at == RUNNER_MAX_LAUNCHES || !isfinite(launch.time_us) || launch.time_us < 0)
            continue;
        sums->launch_count += at == sums->launch_count;
        launch.count += sums->launches[at].count;
        launch.time_us += sums->launches[at].time_us;
        sums->launches[at] = launch;
    }
}

/* As a ranked job takes it: the mean on an accelerator, and the median on `cpu`. */
static double centre_of(clock_kind clock, double *samples, int count)
{
    sample_summary summary = statistics_summarise(samples, (size_t)count);
    return clock == CLOCK_KIND_DEVICE ? summary.mean : summary.median;
}

/* A comparison has too few calls for a median to outvote those that were preempted. Each is taken
 * to have been as long as the side's usual call. */
static void mend_preempted(double *times_us, int count)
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
    mend_preempted(times_us, count);
    return less_floor(times_us, count, statistics_floor(floor, (size_t)count, &disturbed));
}

double reading_log_ratio(clock_kind clock, const paired_round *rounds, int count, double time_us[2])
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
