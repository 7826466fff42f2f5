/* What a ranked job's report is worth on a board. No I/O. */
#pragma once

#include "problems/problem.h"

/* All NaN if it is worth nothing. */
typedef struct {
    double score;
    double low, high; /* with every case at the slow end of its interval, and at the quick end */
} credit;

/* With `partial`, a job that failed earns the mean of its suite's timed cases and of the other
 * cases that did not pass, where each that did not pass scores 0. Breaking the rules earns nothing.
 */
credit credit_for(const cJSON *full_report, const problem *target, bool partial);
