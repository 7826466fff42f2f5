/* Two kernels on one case, each in a runner that has just started: a few calls in alternation, on
 * the same inputs, and every one checked. */
#pragma once

#include "judged/measure/runner.h"

typedef struct {
    runner_handle *sides[2];
    runner_handle *floor; /* NULL unless the clock is the judge's */
    clock_kind clock;
    bool evict;
    bool swaps_outputs; /* which side gets which area */
    double budget_s;    /* past this, it makes fewer calls */
} compare_round_order;

typedef struct {
    double log_ratio; /* of the second side's time to the first's */
    double time_us[2];
    int calls;   /* timed, of each side */
    int culprit; /* after a failure: the side whose step it was */
} compare_round_reading;

bool compare_round_run(const compare_round_order *order, instance *subject,
                       compare_round_reading *reading, outcome *result);
