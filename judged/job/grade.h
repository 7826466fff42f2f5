/* Gives the timed cases of a report their bounds and scores, and the job its own. No I/O. */
#pragma once

#include "judged/job/report.h"
#include "scoring/score.h"

/* Whether the work is counted from the reference, and so may be more than a kernel must do. */
static inline bool grade_is_work_estimated(const problem *target)
{
    return !target->flops || !target->bytes;
}

/* From a case's work and baseline, at those peaks. */
double grade_bound_us(const case_report *entry, device_peaks peaks);

/* The score of one case, by the problem's rule. */
double grade_times(const problem_scoring *rule, case_times times);

/* What that score would rise by, were the kernel's time 10% shorter. */
double grade_gain(const problem_scoring *rule, case_times times);

/* Whether a kernel or a baseline was quicker than the report's peaks allow. */
bool grade_doubts_peaks(job_report *report, const problem_scoring *rule);

/* Also after a failure: the cases that passed show their scores, and the job has none. False,
 * with the report's message, if a job that passed cannot be scored. */
bool grade_job(job_report *report, const problem_scoring *rule, bool all_passed);
