/* The baseline times that a job is scored against: its board's, or those kept in the user's cache.
 * Both are a JSON array of {"name", "flops", "bytes", "baseline_us"}. */
#pragma once

#include "judged/job/context.h"

/* The board's time for the case at this size; or NaN. */
double calibration_of_board(const job_context *job, const instance *subject);

/* The same from the cache. */
double calibration_kept(const job_context *job, const instance *subject);
void calibration_keep(const job_context *job, const instance *subject, double baseline_us);
