/* Compares the parameters that a C, C++ or CUDA source gives run_kernel with the problem's.
 *
 * It reads text, and a kernel may use any type that is passed alike, so this never refuses a
 * source: it only explains one that has failed. */
#pragma once

#include "common/sources.h"
#include "problems/problem.h"

/* Adds the first difference to the message of a failed call. One that hands the kernel garbage
 * takes the message's place. */
void prototype_explain(const problem *target, const source_list *sources, errmsg *failure);
