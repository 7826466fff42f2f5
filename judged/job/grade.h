/* Gives the timed cases of a report their bounds and scores, and the job its own. No I/O. */
#pragma once

#include "judged/job/report.h"
#include "scoring/score.h"

/* The score of one case, by the problem's rule. */
double grade_times(const problem_scoring *rule, case_times times);

/* Whether a kernel or a baseline was quicker than the report's peaks allow. */
bool grade_doubts_peaks(job_report *report, const problem_scoring *rule);

/* Also after a failure: the cases that passed show their scores, and the job has none. False,
 * with the report's message, if a job that passed cannot be scored. */
bool grade_job(job_report *report, const problem_scoring *rule, bool all_passed);
