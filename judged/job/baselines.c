#include "judged/job/baselines.h"

#include <math.h>

#include "common/clock.h"
#include "judged/build/language.h"
#include "judged/build/problem_code.h"
#include "judged/device/cores.h"
#include "judged/job/calibration.h"
#include "judged/measure/case.h"
#include "judged/measure/peaks.h"

/* By how much the control may differ from the calibration on a host that is as it was. Slight load
 * is worth only a few short series. A long one outlasts it, and takes seconds to repeat. */
static const double steady_within = 1.04, far_off = 1.1, long_series_us = 0.5e6;
enum { FEW_SERIES = 3 };

bool baselines_find_peaks(const job_context *job, bool afresh, baselines *self)
{
    const job_request *request = job->request;
    device_peaks given = {0}, own = {0};
    if (!request->peaks_model || text_equal(request->peaks_model, job->report->device_model))
        given = request->peaks;
    self->peaks_are_own = given.gflops == 0 || given.gb_per_s == 0;
    recipe_order order = context_trusted_order(job);
    if (self->peaks_are_own && !peaks_find(&order, afresh, &own, &job->result->message))
        return false;
    job->report->peaks.gflops = given.gflops > 0 ? given.gflops : own.gflops;
    job->report->peaks.gb_per_s = given.gb_per_s > 0 ? given.gb_per_s : own.gb_per_s;
    return true;
}

static bool build(const job_context *job, timed_program which, program *built)
{
    program_free(built);
    *built = (program){.is_empty = which == TIMED_FLOOR};
    recipe_order order = context_trusted_order(job);
    if (which == TIMED_BASELINE)
        return problem_code_baseline(&order, built, &job->result->message);
    /* On `cpu` a language's dispatch is part of the call. On a card it is the floor's. */
    return !call_clock(order.host)->has_span || language_build(&order, built, job->result);
}

static bool start_runner(const job_context *job, const case_list *cases, timed_program which,
                         baselines *self)
{
    runner_order order = context_runner(job, &self->built[which], cases->tensor_bytes[false], true);
    order.trusted_as = which == TIMED_BASELINE ? "the baseline" : "the empty kernel";
    return build(job, which, &self->built[which]) &&
           runner_start(&self->runners[which], &order, &job->rules, job->result);
}

bool baselines_start_runners(const job_context *job, const case_list *cases, baselines *self)
{
    if (self->runners[TIMED_FLOOR] || !call_clock(job->plan->device)->takes_turns)
        return true;
    context_tell(job, "measuring", NULL, 0, 0);
    /* The peaks come last, when no runner is still starting. */
    return start_runner(job, cases, TIMED_BASELINE, self) &&
           start_runner(job, cases, TIMED_FLOOR, self) && baselines_find_peaks(job, false, self);
}

void baselines_end_runners(baselines *self)
{
    runner_free_at(&self->runners[TIMED_BASELINE]);
    runner_free_at(&self->runners[TIMED_FLOOR]);
}

static baseline_times look_up(const job_context *job, const instance *subject)
{
    if (subject->spec->calls == 0)
        return (baseline_times){0};
    double time_us = calibration_of_board(job, subject);
    bool is_boards = !isnan(time_us);
    if (!is_boards && !job->request->recalibrates)
        time_us = calibration_kept(job, subject);
    int repeated_calls = call_clock(job->plan->device)->takes_turns ? subject->spec->calls : 0;
    return (baseline_times){.calibrated_us = time_us,
                            .is_boards = is_boards,
                            .control_us = INFINITY,
                            .repeated_calls = repeated_calls};
}

bool baselines_go_first(const job_context *job, const case_list *cases)
{
    for (size_t i = 0; i < cases->public_count; i++) {
        if (cases->items[i].spec->calls > 0 &&
            (!call_clock(job->plan->device)->takes_turns ||
             isnan(look_up(job, &cases->items[i]).calibrated_us)))
            return true;
    }
    return false;
}

double baselines_enough_us(baseline_times times, int series)
{
    bool is_long = times.calibrated_us * times.repeated_calls > long_series_us;
    return times.calibrated_us * (is_long || series + 1 >= FEW_SERIES ? far_off : steady_within);
}

bool baselines_are_far_off(baseline_times times, int series)
{
    return series < FEW_SERIES && times.control_us > times.calibrated_us * far_off;
}

static bool is_busy(baseline_times times)
{
    return times.control_us > baselines_enough_us(times, 0);
}

void baselines_note_control(baseline_times *times, double time_us)
{
    times->control_us = fmin(times->control_us, round(time_us * 1e3) / 1e3);
}

double baselines_retime_s(const job_context *job)
{
    return fmin(job->rules.limits.retime_s, job->rules.limits.job_s / 20);
}

/* With whichever trusted runners have started. */
static bool time_series(const job_context *job, case_list *cases, size_t index, baselines *self)
{
    baseline_times *times = &self->times[index];
    /* Its answers may linger on the card, so they must not be the submission's. */
    instance subject = cases_again(&cases->items[index], "trusted", (uint64_t)times->series.count);
    context_tell(job, "measuring", subject.spec->name, index, cases->public_count);
    call_site site = cases_site(job, cases, true);
    memcpy(site.runners, self->runners, sizeof site.runners);
    errmsg *error = &job->result->message;
    case_calls *made = &self->made[index];
    if (!case_run(&(case_order){.rules = &job->rules, .made = made}, &site, &subject))
        return FAIL(error, "case %s: %s", subject.spec->name, error->text);
    if (site.runners[TIMED_BASELINE]) {
        double time_us = summary_baseline_us(made, site.clock->has_span);
        baselines_note_control(times, time_us);
        retiming_add(&times->series, time_us);
    }
    return true;
}

/* Load cannot shorten a time, so it was this host's kept calibration that met it. */
static bool correct_calibration(const job_context *job, case_list *cases, size_t index,
                                baselines *self)
{
    baseline_times *times = &self->times[index];
    if (times->is_boards || times->control_us * steady_within >= times->calibrated_us)
        return true;
    /* A control of a few calls is too coarse to keep. */
    if (call_clock(job->plan->device)->takes_turns) {
        times->control_us = INFINITY;
        if (!time_series(job, cases, index, self))
            return false;
    }
    times->calibrated_us = fmin(times->calibrated_us, times->control_us);
    calibration_keep(job, &cases->items[index], times->calibrated_us);
    return true;
}

bool baselines_report(const job_context *job, case_list *cases, size_t index, baselines *self,
                      case_reading *reading)
{
    bool was_busy = is_busy(self->times[index]);
    if (!correct_calibration(job, cases, index, self))
        return false;
    baseline_times times = self->times[index];
    const char *name = cases->items[index].spec->name;
    reading->baseline_us = times.calibrated_us;
    reading->control_us = times.control_us;
    reading->disturbed |= was_busy;
    job->report->host_was_busy |= reading->disturbed;
    if (reading->disturbed)
        text_list_add(&job->report->notes,
                      "the host was busy during case %s, so its times may be long", name);
    else if (times.control_us * far_off < times.calibrated_us)
        text_list_add(&job->report->notes,
                      "in case %s the host was faster than the board's calibration, which an "
                      "organiser can renew with 'kjudge admin recalibrate'",
                      name);
    return true;
}

static bool needs_series(const job_context *job, baseline_times times, bool has_time)
{
    bool is_control = !call_clock(job->plan->device)->takes_turns;
    if (times.series.count < FEW_SERIES)
        return isnan(times.calibrated_us) || (is_control && is_busy(times));
    return !is_control && has_time && !retiming_has_converged(&times.series);
}

/* The cases take turns, so that one spell of load does not cover all the series of any. */
static bool time_baseline(const job_context *job, case_list *cases, baselines *self)
{
    bool is_control = !call_clock(job->plan->device)->takes_turns;
    int64_t until_ns = clock_after_s(baselines_retime_s(job)), turn_ns = 0;
    for (bool has_timed = true; has_timed;) {
        int64_t began_ns = clock_now_ns();
        has_timed = false;
        for (size_t i = 0; i < cases->public_count; i++) {
            if (!needs_series(job, self->times[i], began_ns + turn_ns < until_ns))
                continue;
            has_timed = true;
            if (!time_series(job, cases, i, self))
                return false;
        }
        if (has_timed && job->request->recalibrates && !is_control &&
            !baselines_find_peaks(job, true, self))
            return false;
        turn_ns = clock_now_ns() - began_ns;
    }
    for (size_t i = 0; i < cases->public_count; i++) {
        baseline_times *times = &self->times[i];
        if (isnan(times->calibrated_us))
            calibration_keep(job, &cases->items[i], times->calibrated_us = times->control_us);
        if (!is_control)
            times->control_us = INFINITY;
    }
    return true;
}

static bool time_each_alone(const job_context *job, case_list *cases, baselines *self)
{
    bool passed = start_runner(job, cases, TIMED_BASELINE, self) && time_baseline(job, cases, self);
    baselines_end_runners(self);
    passed = passed && start_runner(job, cases, TIMED_FLOOR, self);
    for (size_t i = 0; passed && i < cases->public_count; i++)
        passed = cases->items[i].spec->calls == 0 || time_series(job, cases, i, self);
    baselines_end_runners(self);
    return passed && baselines_find_peaks(job, job->request->recalibrates, self);
}

bool baselines_begin(const job_context *job, case_list *cases, baselines *self)
{
    self->made = memory_alloc(cases->count, sizeof *self->made);
    self->times = memory_alloc(cases->count, sizeof *self->times);
    self->case_count = cases->count;
    bool calibrates = false;
    for (size_t i = 0; i < cases->public_count; i++) {
        self->times[i] = look_up(job, &cases->items[i]);
        calibrates |= isnan(self->times[i].calibrated_us);
    }
    if (!call_clock(job->plan->device)->takes_turns)
        return !baselines_go_first(job, cases) || time_each_alone(job, cases, self);
    if (!calibrates)
        return true;
    /* In case the kept calibration has gone since the memory was given to the first case. */
    prefetch_cancel(&cases->ahead);
    cores_pin_judge();
    bool passed = baselines_start_runners(job, cases, self) && time_baseline(job, cases, self);
    cores_unpin_judge();
    return passed;
}

void baselines_free(baselines *self)
{
    baselines_end_runners(self);
    for (timed_program which = 0; which < TIMED_COUNT; which++)
        program_free(&self->built[which]);
    for (size_t i = 0; i < self->case_count; i++)
        summary_free_calls(&self->made[i]);
    free(self->made);
    free(self->times);
}
