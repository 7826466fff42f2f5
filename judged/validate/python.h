/* The claims about a problem whose reference is in Python. The reference process tries them. */
#pragma once

#include "judged/doctor/checklist.h"
#include "judged/job/request.h"

/* False if the reference does not even run. `sizes` are those of --set, or NULL. */
bool validate_python(const problem *target, const problem_suite *suite, const char *sizes,
                     checklist *found);
