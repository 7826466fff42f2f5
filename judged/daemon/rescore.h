/* Scoring a finished job's times against a board's calibration, which has the form that
 * boards_read_calibration() gives. No I/O. */
#pragma once

#include "problems/problem.h"

/* The board's calibration, which may be NULL, with what it lacks taken from the report: the peaks,
 * and the baseline of each case that is new or has changed its size. An earlier size stays, since
 * the edit may be undone. The caller frees it. */
cJSON *rescore_complete_calibration(const cJSON *calibration, const cJSON *full_report);

/* Whether the report was scored against this calibration. */
bool rescore_is_current(const cJSON *report, const cJSON *calibration);

/* Rewrites every field that follows from the calibration. A case that it lacks keeps its baseline.
 * Changes nothing if some baseline would be no slower than its bound. */
void rescore_report(cJSON *report, const cJSON *calibration, const problem *target);
