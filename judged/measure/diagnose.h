/* Says in words how an output is wrong. */
#pragma once

#include "problems/instance.h"
#include "scoring/compare.h"

/* The first bad index, got and expected, the count, and any pattern. Requires that every row has
 * its reference and that an element fails. The caller frees it. */
char *diagnose_output(const instance *subject, const instance_argument *output,
                      const comparison *pair);
