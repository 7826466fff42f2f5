/* --set: sizes that replace a problem's own, as "NAME=VALUE" separated by spaces. */
#pragma once

#include "problems/problem.h"

/* An object of the values' texts, by name; empty for NULL. NULL after a mistake. */
cJSON *sizes_parse(const char *sizes, errmsg *error);

/* A copy of the suite's cases with those values, each of which some case must have. The caller
 * frees it. NULL after a mistake. */
problem_case *sizes_apply(const char *sizes, const problem_suite *suite, errmsg *error);

/* Whether sizes_apply succeeds, and leaves every public case possible. */
bool sizes_check(const char *sizes, const problem *owner, const problem_suite *suite,
                 errmsg *error);
