/* What a job's times are set against: the baseline, the empty kernel and the device's peaks. */
#pragma once

#include "judged/job/job_steps.h"

/* Launches the two runners where they are slow to start, and does not wait for them. */
void baselines_launch(job *self);

/* Has all three ready, if they are not. Leave it until a case needs them, so that a wrong kernel
 * hears sooner. */
bool baselines_prepare(job *self);

/* Ends the runners, if there are any. */
void baselines_end(job *self);

/* For the report: those of the request, or else the device's own. */
bool baselines_find_peaks(job *self, bool afresh);
