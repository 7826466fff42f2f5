/* Checks the outputs of one call against a plug-in's, while the sandbox is stopped. */
#pragma once

#include "judged/device/outcome.h"
#include "judged/measure/tensors.h"

/* Guards intact, no NaN and no unwritten element anywhere, and rows within tolerance: every row if
 * `in_full` or if that is cheap, and otherwise a secret sample. */
bool check_outputs(const tensor_set *memory, const shared_memory *outputs, bool in_full,
                   kj_random *secret, outcome *result);

/* An output in which zeros would pass, or NULL. Requires that the call has been checked in full. */
const char *check_find_weak_output(const tensor_set *memory);

/* The largest error over tolerance. Requires that the call has been checked in full. */
double check_worst_error(const tensor_set *memory, const shared_memory *outputs);
