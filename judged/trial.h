/* One case, call by call. Warm-up calls, timed calls and a test's single call take the same steps,
 * so a kernel cannot tell them apart. */
#pragma once

#include "judged/session.h"
#include "scoring/statistics.h"

typedef struct {
    session *submission;
    session *baseline, *floor; /* both NULL unless the case is timed */
    const confinement *rules;
    bool evict;
    double *worst_error; /* NULL, or raised to the largest error over tolerance */
    void (*on_call)(void *context, int done, int total);
    void *context;
} trial_order;

/* All in microseconds, and the first two less the floor. */
typedef struct {
    sample_summary kernel, baseline;
    double floor;
    int calls;
    bool disturbed; /* other load held up most calls of the empty kernel */
} trial_times;

/* Fills `times` if the case is timed and passes. */
bool trial_run(const trial_order *order, instance *subject, trial_times *times, outcome *result);
