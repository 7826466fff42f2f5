/* Ranked mode: every case, the public ones timed, and a score. */
#include "judged/job/grade.h"
#include "judged/job/kernel.h"
#include "judged/job/test.h"

/* For a board's new calibration: the report has the baseline in the kernel's place. */
static bool report_calibration(const job_context *job, const case_list *cases,
                               const baselines *trusted)
{
    for (size_t i = 0; i < cases->public_count; i++) {
        const instance *subject = &cases->items[i];
        double time_us = trusted->times[i].calibrated_us;
        if (subject->spec->calls > 0)
            job->report->cases[job->report->case_count++] =
                (case_report){.spec = subject->spec,
                              .flops = subject->flops,
                              .bytes = subject->bytes,
                              .is_work_estimated = grade_is_work_estimated(job->target),
                              .verdict = VERDICT_ACCEPTED,
                              .timed = true,
                              .times = {.kernel_us = time_us, .baseline_us = time_us}};
    }
    return grade_job(job->report, job->scoring, true);
}

static bool run(job_context *job)
{
    const clock_method *clock = call_clock(job->plan->device);
    if (!clock->summarise)
        return test_run(job);
    CLEANUP(lock_release) device_lock lock = LOCK_NONE;
    CLEANUP(cases_free) case_list cases = {.is_timed = true};
    CLEANUP(program_free) program kernel = {0};
    CLEANUP(baselines_free) baselines trusted = {0};
    if (!context_take_cores(job, &lock, true) || !cases_plan(job, &cases))
        return false;
    bool only_calibrates = job->request->only_calibrates;
    if (clock->takes_turns && !baselines_go_first(job, &cases))
        cases_prefetch(&cases, true);
    if (!only_calibrates && !context_build(job, &kernel))
        return false;
    CLEANUP(runner_free_at)
    runner_handle *early = only_calibrates ? NULL : kernel_spawn(job, &kernel, &cases);
    if (!context_take_card(job, &lock) || !cases_complete(job, &cases))
        return false;
    runner_order order = context_runner(job, &kernel, cases.tensor_bytes[false], true);
    /* It must be stopped before anything is measured. */
    if (early && !runner_await_ready(early, &order, job->result))
        return false;
    if (!baselines_begin(job, &cases, &trusted))
        return kernel_check_device(job, &cases);
    if (only_calibrates)
        return report_calibration(job, &cases, &trusted);
    bool passed = kernel_run_cases(job, &kernel, &cases, &trusted, &early);
    /* That may only mean that the peaks were measured on a busy host. */
    if (passed && trusted.peaks_are_own && grade_doubts_peaks(job->report, job->scoring) &&
        !baselines_find_peaks(job, true, &trusted))
        return false;
    return grade_job(job->report, job->scoring, passed);
}

const job_mode mode_ranked = {.name = "ranked", .is_ranked = true, .run = run};
