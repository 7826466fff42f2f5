#include "judged/job/test.h"

#include "judged/job/kernel.h"

bool test_build_and_check(job_context *job, bool exclusive, device_lock *lock, case_list *cases,
                          program *kernel)
{
    if (!context_take_cores(job, lock, exclusive) || !cases_plan(job, cases))
        return false;
    cases_prefetch(cases, false);
    if (!context_build(job, kernel))
        return false;
    CLEANUP(runner_free_at) runner_handle *early = kernel_spawn(job, kernel, cases);
    return context_take_card(job, lock) && cases_complete(job, cases) &&
           kernel_run_cases(job, kernel, cases, NULL, &early);
}

bool test_run(job_context *job)
{
    CLEANUP(lock_release) device_lock lock = LOCK_NONE;
    CLEANUP(cases_free) case_list cases = {0};
    CLEANUP(program_free) program kernel = {0};
    job->rules.is_crowded = job->request->is_in_batch;
    return test_build_and_check(job, false, &lock, &cases, &kernel);
}

const job_mode mode_test = {.name = "test", .run = test_run};
