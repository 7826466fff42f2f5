/* Wrong answers of the kinds that weak problems have let through, made from the reference itself.
 */
#pragma once

#include "problems/instance.h"

enum {
    MUTANT_ZEROS,
    MUTANT_CONSTANT,
    MUTANT_STALE,
    MUTANT_SCALED,
    MUTANT_NO_TAIL,
    MUTANT_FP8,
    MUTANT_STALE_INPUT, /* plus the argument's index: that input is the last call's */
    MUTANT_COUNT = MUTANT_STALE_INPUT + PROBLEM_MAX_ARGUMENTS,
};

/* Fills in each mutant's largest error over tolerance on one case, or NaN where it does not apply.
 * Fails if the reference itself is faulty: not finite, not repeatable, or writing to an input. */
bool mutants_try(const instance *planned, double margins[MUTANT_COUNT], errmsg *error);
