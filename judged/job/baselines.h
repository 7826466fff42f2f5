/* What a job's times are set against: the baseline, the empty kernel and the device's peaks. */
#pragma once

#include "judged/job/cases.h"
#include "scoring/retiming.h"

/* The baseline's times in one case. */
typedef struct {
    double calibrated_us; /* NaN until there is one */
    bool is_boards;       /* and so not this host's to change */
    double control_us;    /* the least that this job has seen */
    int repeated_calls;   /* of the kernel, each time that the control is slow */
    retiming series;      /* of the baseline's own */
} baseline_times;

/* Starts as {0}. The kernel's place in each array is not used. */
typedef struct {
    program built[TIMED_COUNT];
    runner_handle *runners[TIMED_COUNT];
    case_calls *made; /* these two for each case */
    baseline_times *times;
    size_t case_count;
    bool peaks_are_own; /* the device's, and so worth measuring again */
} baselines;

/* Whether baselines_begin() will call anything, and so use the cases' memory. */
bool baselines_go_first(const job_context *job, const case_list *cases);

/* Calibrates the cases that need it. Where the runners cannot take turns, it also times the control
 * and the floor now. Both are gone before the submission's runner starts, so nothing that it leaves
 * on the device can move them. */
bool baselines_begin(const job_context *job, case_list *cases, baselines *self);

/* The longest control after which a kernel that has had `series` before needs no more. */
double baselines_enough_us(baseline_times times, int series);

/* Whether there have been few `series` so far, and the control was far too slow after each. */
bool baselines_are_far_off(baseline_times times, int series);

void baselines_note_control(baseline_times *times, double time_us);

/* For how long the cases together may be timed again. A calibration has as long. */
double baselines_retime_s(const job_context *job);

/* Gives a timed case its baseline, and the report a note if the control differed from it. */
bool baselines_report(const job_context *job, case_list *cases, size_t index, baselines *self,
                      case_reading *reading);

/* Where they do take turns, has both runners and the peaks ready, if they are not. Leave it until a
 * case needs them, so that a wrong kernel hears sooner. */
bool baselines_start_runners(const job_context *job, const case_list *cases, baselines *self);
void baselines_end_runners(baselines *self);

/* For the report: those of the request, or else the device's own. */
bool baselines_find_peaks(const job_context *job, bool afresh, baselines *self);

void baselines_free(baselines *self);
