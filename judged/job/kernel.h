/* Takes a built submission through a job's cases, and adds each to the report. */
#pragma once

#include "judged/job/baselines.h"

/* A runner that gets ready while the reference process describes the cases, or NULL. */
runner_handle *kernel_spawn(const job_context *job, const program *kernel, const case_list *cases);

/* Cases are timed if there are baselines, which must have begun. `early` is NULL, or has what
 * kernel_spawn() returned. Requires the device's lock. */
bool kernel_run_cases(const job_context *job, const program *kernel, case_list *cases,
                      baselines *trusted, runner_handle **early);

/* Only a card that still works can have shown that the kernel does not. For after a failure on it,
 * which this may turn into the judge's own. Returns false. */
bool kernel_check_device(const job_context *job, case_list *cases);
