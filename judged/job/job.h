/* The pipeline from sources to a report: build, check, time, score. */
#pragma once

#include "judged/job/plan.h"

/* Always fills the report, which the caller frees. `listener` may be NULL. */
void job_run(const job_request *request, const problem *target, const job_plan *plan,
             job_listener *listener, job_report *report);

/* The report of a job that could not begin. */
void job_refuse(const job_request *request, const errmsg *why, job_report *report);
