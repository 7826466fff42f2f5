/* The pipeline from sources to a report: build, check, time, score. */
#pragma once

#include "judged/job/report.h"
#include "judged/job/request.h"

typedef struct {
    const char *stage; /* waiting, building, measuring, checking, timing, comparing or profiling */
    const char *case_name; /* NULL outside a case, and in a hidden one */
    int done, total;       /* calls while timing, starts while comparing, and cases otherwise */
} job_progress;

/* Never called while a kernel runs. */
typedef void job_listener(const job_progress *progress);

/* Always fills the report, which the caller frees. `listener` may be NULL. */
void job_run(const job_request *request, const problem *target, const job_plan *plan,
             job_listener *listener, job_report *report);

/* The report of a job that could not begin. */
void job_refuse(const job_request *request, const errmsg *why, job_report *report);
