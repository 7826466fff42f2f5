/* One case, call by call. Warm-up calls, timed calls and a test's single call take the same steps,
 * so a kernel cannot tell them apart. */
#pragma once

#include "judged/measure/runner.h"

typedef struct {
    runner_handle *submission;
    runner_handle *baseline, *floor; /* both NULL unless the case is timed */
    tensor_set *memory;
    clock_kind clock;
    const confinement *rules;
    bool evict;
    double *worst_error; /* NULL, or raised to the largest error over tolerance */
    void (*on_call)(void *context, int done, int total);
    void *context;
} case_order;

/* Fills `times` if the case is timed and passes. */
bool case_run(const case_order *order, instance *subject, case_reading *times, outcome *result);
