/* What a ranked job's report is worth on a board. No I/O. */
#pragma once

#include "problems/problem.h"
#include "store/results.h"

/* With `partial`, a job that failed earns the mean of its suite's timed cases and of the other
 * cases that did not pass, where each that did not pass scores 0. Breaking the rules earns
 * nothing. */
result_worth credit_for(const cJSON *full_report, const problem *target, bool partial);

/* Whether the job failed in a case, and in a way that leaves partial credit possible. */
bool credit_may_earn(const cJSON *full_report);
