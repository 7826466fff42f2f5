#include "judged/measure/summary.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"
#include "scoring/bottleneck.h"

/* The outside clock tells no shorter times apart. A tiny kernel can read faster than the floor by
 * chance, which must neither beat its bound nor have it held. */
static const double least_us = 1;

/* By how much of itself any long interval may wander. */
static const double wander = 0.25;

void summary_free_calls(case_calls *self)
{
    for (int i = 0; i < TIMED_COUNT; i++)
        free(self->calls[i]);
}

void summary_move_calls(case_calls *self, case_calls *from, timed_program which)
{
    free(self->calls[which]);
    self->calls[which] = TAKE(from->calls[which]);
    self->counts[which] = from->counts[which];
    from->counts[which] = 0;
}

/* One field of each call of one program. The caller frees it. */
static double *column(const case_calls *made, timed_program which, size_t offset)
{
    assert(made->counts[which] > 0);
    double *samples = memory_alloc((size_t)made->counts[which], sizeof *samples);
    for (int i = 0; i < made->counts[which]; i++)
        memcpy(&samples[i], (const char *)&made->calls[which][i] + offset, sizeof *samples);
    return samples;
}

/* Frees the samples. */
static sample_summary summary_of(double *samples, int count)
{
    sample_summary summary = statistics_summarise(samples, (size_t)count);
    free(samples);
    return summary;
}

#define COLUMN(which, field) column(made, which, offsetof(call_reading, field))
#define SUMMARY(which, field) summary_of(COLUMN(which, field), made->counts[which])

sample_summary summary_outside(const case_calls *made, timed_program which)
{
    return SUMMARY(which, outside_us);
}

double *summary_less_floor(double *times_us, int count, double floor_us)
{
    for (int i = 0; i < count; i++)
        times_us[i] = fmax(times_us[i] - floor_us, least_us);
    return times_us;
}

static double *above_floor(const case_calls *made, timed_program which, double floor_us)
{
    return summary_less_floor(COLUMN(which, outside_us), made->counts[which], floor_us);
}

double summary_floor_us(const case_calls *made, bool *disturbed)
{
    AUTO_FREE double *floor = COLUMN(TIMED_FLOOR, outside_us);
    return statistics_floor(floor, (size_t)made->counts[TIMED_FLOOR], disturbed);
}

double summary_baseline_us(const case_calls *made, bool has_span)
{
    if (has_span)
        return SUMMARY(TIMED_BASELINE, span_us).mean;
    double floor_us = summary_floor_us(made, &(bool){0});
    return fmax(SUMMARY(TIMED_BASELINE, outside_us).decile - floor_us, least_us);
}

/* Other load only ever lengthens a call, often for nearly all of a job, so only the quickest calls
 * repeat between jobs. The very least would reward one lucky call. */
void summary_by_outside_clock(const case_calls *made, case_reading *self)
{
    double floor_us = self->floor_us = summary_floor_us(made, &self->disturbed);
    self->calls = made->counts[TIMED_KERNEL];
    self->samples_us = above_floor(made, TIMED_KERNEL, floor_us);
    self->kernel = summary_of(above_floor(made, TIMED_KERNEL, floor_us), self->calls);
    self->kernel_us = self->kernel.low;
    memcpy(self->interval_us, self->kernel.low_interval, sizeof self->interval_us);
    /* The floor is off the time, but waking a kernel's threads and caches costs about as much. */
    self->overhead_us = fmin(floor_us, self->kernel_us);
}

/* Every call is checked, so even the quickest has done all the work: load on the host cannot raise
 * that one much, and a span that is forged only now and then still lowers the mean. The copies
 * vary by more than a call may take, so the call is also held against the span by itself. */
static void cross_check(const case_calls *made, case_reading *self)
{
    sample_summary empty_call = SUMMARY(TIMED_FLOOR, outside_us);
    sample_summary empty_round = SUMMARY(TIMED_FLOOR, round_us);
    double in_call = SUMMARY(TIMED_KERNEL, outside_us).least - empty_call.median - self->kernel_us;
    double in_round = SUMMARY(TIMED_KERNEL, round_us).least - empty_round.median - self->kernel_us;
    double allowed_us = made->dispatch_us + wander * self->kernel_us;
    self->floor_us = empty_call.median;
    self->unexplained_us = fmax(0, fmax(in_call, in_round));
    self->too_much_unexplained = in_call > allowed_us || in_round > allowed_us + made->collect_us +
                                                                        wander * empty_round.median;
}

/* Events record no launches, but do give the empty kernel a span. */
static double overhead_on_card(const case_calls *made, const case_reading *self)
{
    double busy_us = 0, launches = 0;
    for (uint32_t i = 0; i < self->launches.launch_count; i++) {
        busy_us += self->launches.launches[i].time_us;
        launches += self->launches.launches[i].count;
    }
    return launches > 0 ? bottleneck_launch_us(self->kernel_us, busy_us / self->calls,
                                               launches / self->calls)
                        : SUMMARY(TIMED_FLOOR, span_us).median;
}

void summary_by_device_clock(const case_calls *made, case_reading *self)
{
    self->calls = made->counts[TIMED_KERNEL];
    self->launches = made->launches;
    self->samples_us = COLUMN(TIMED_KERNEL, span_us);
    self->kernel = SUMMARY(TIMED_KERNEL, span_us);
    self->kernel_us = self->kernel.mean;
    self->interval_us[0] = fmax(self->kernel.mean_interval[0], self->kernel.least);
    self->interval_us[1] = self->kernel.mean_interval[1];
    self->overhead_us = overhead_on_card(made, self);
    cross_check(made, self);
}

void summary_add_launches(runner_span *sums, const runner_span *call)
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
