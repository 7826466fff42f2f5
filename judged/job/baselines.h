/* What a job's times are set against: the baseline, the empty kernel and the device's peaks. */
#pragma once

#include "judged/job/cases.h"

/* Starts as {0}. The kernel's place in each array is not used. */
typedef struct {
    program built[TIMED_COUNT];
    runner_handle *runners[TIMED_COUNT];
    case_calls *made; /* for each public case */
    size_t case_count;
    bool peaks_are_own; /* the device's, and so worth measuring again */
} baselines;

/* Where the runners cannot take turns, times every case of the two now. Both are gone before the
 * submission's runner starts, so nothing that it leaves on the device can move them. */
bool baselines_begin(const job_context *job, case_list *cases, baselines *self);

/* Where they do take turns, has both runners and the peaks ready, if they are not. Leave it until a
 * case needs them, so that a wrong kernel hears sooner. */
bool baselines_start_runners(const job_context *job, const case_list *cases, baselines *self);
void baselines_end_runners(baselines *self);

/* For the report: those of the request, or else the device's own. */
bool baselines_find_peaks(const job_context *job, bool afresh, baselines *self);

void baselines_free(baselines *self);
