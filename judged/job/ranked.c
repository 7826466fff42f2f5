/* Ranked mode: every case, the public ones timed, and a score. */
#include "judged/job/grade.h"
#include "judged/job/kernel.h"
#include "judged/job/test.h"

static bool run(job_context *job)
{
    const clock_method *clock = call_clock(job->plan->device);
    if (!clock->summarise)
        return test_run(job);
    CLEANUP(lock_release) device_lock lock = LOCK_NONE;
    CLEANUP(cases_free) case_list cases = {0};
    CLEANUP(program_free) program kernel = {0};
    CLEANUP(baselines_free) baselines trusted = {0};
    if (!context_take_cores(job, &lock, true) || !cases_plan(job, &cases))
        return false;
    if (clock->takes_turns)
        cases_prefetch(&cases, true);
    if (!context_build(job, &kernel) || !context_take_card(job, &lock) ||
        !cases_complete(job, &cases))
        return false;
    if (!baselines_begin(job, &cases, &trusted))
        return kernel_check_device(job, &cases);
    bool passed = kernel_run_cases(job, &kernel, &cases, &trusted);
    /* That may only mean that the peaks were measured on a busy host. */
    if (passed && trusted.peaks_are_own && grade_doubts_peaks(job->report, job->scoring) &&
        !baselines_find_peaks(job, true, &trusted))
        return false;
    return grade_job(job->report, job->scoring, passed);
}

const job_mode mode_ranked = {.name = "ranked", .is_ranked = true, .run = run};
