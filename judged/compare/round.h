/* Two kernels on one case, each in a runner that has just started: a few calls in alternation, on
 * the same inputs, and every one checked. */
#pragma once

#include "judged/compare/paired.h"
#include "judged/measure/call.h"

enum { ROUND_MAX_COUNT = 8 };

/* The site's first two runners are the sides: in that order, or the other way round if `swapped`.
 * Its floor may be NULL. Returns how many rounds were timed, which is fewer once `budget_s` is
 * spent; or 0 after a failure. */
int round_run_all(call_site *site, instance *subject, bool swapped, double budget_s,
                  paired_round rounds[ROUND_MAX_COUNT]);
