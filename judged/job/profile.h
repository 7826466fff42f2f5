/* Profile mode: a job's one case, once more, under the device's profiler. */
#pragma once

#include "judged/job/job_steps.h"

/* Fails, naming the profiler, if this host lacks it. */
bool profile_is_possible(job *self);

/* Requires that the case has passed. Fills the report's `profile`. */
bool profile_take(job *self);
