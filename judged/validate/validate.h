/* Proves that a problem can tell right from wrong. */
#pragma once

#include "judged/doctor/checklist.h"
#include "judged/job/request.h"

/* Wrong answers are tried on `suite`. The baseline and starters run on the default suite of this
 * host's device, since a larger one is beyond a plain kernel's time limit. `sizes` are those
 * of --set, or NULL. */
void validate_problem(const problem *target, const problem_suite *suite, const char *sizes,
                      uint64_t seed, checklist *found);
