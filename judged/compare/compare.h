/* Is B faster than A? Both are checked as in a ranked job, and then timed against each other.
 * docs/tuning.md gives the method and the JSON form. */
#pragma once

#include "judged/job/job.h"
#include "scoring/ratio.h"

/* Each array has an element for each start of the runners. */
typedef struct {
    const char *name;
    double log_ratios[RATIO_MAX_COUNT];
    double times_us[2][RATIO_MAX_COUNT];
    int calls;
} compare_case;

typedef struct {
    job_report sides[2];
    int culprit; /* the side that failed, or -1; the rest is complete only then */
    compare_case *cases;
    size_t case_count;
    size_t starts;
    /* The mean over the cases, so that each counts alike, as it does in the score. */
    double log_ratios[RATIO_MAX_COUNT];
} compare_report;

/* Whether a ranked plan has anything to time. A failure is the asker's mistake. */
bool compare_check_plan(const job_request *request, const job_plan *plan, errmsg *error);

/* The two differ only in their sources and language. Always fills the report, which the caller
 * frees. */
void compare_run(const job_request requests[2], const problem *target, const job_plan plans[2],
                 job_listener *listener, compare_report *report);

verdict compare_verdict(const compare_report *report);
cJSON *compare_to_json(const compare_report *report);
void compare_free(compare_report *report);
