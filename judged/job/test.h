/* Test mode: each case once, untimed. */
#pragma once

#include "judged/job/cases.h"

/* Its steps, for the modes that begin with them. `exclusive` is for one that goes on to measure.
 * The caller frees the last three, even after a failure. */
bool test_build_and_check(job_context *job, bool exclusive, device_lock *lock, case_list *cases,
                          program *kernel);

bool test_run(job_context *job);
