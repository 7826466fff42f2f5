/* A timed case: one series of calls, and more while the host is busy. */
#pragma once

#include "judged/job/baselines.h"
#include "judged/measure/case.h"

/* What a job's repeated series may still use. */
typedef struct {
    double seconds;     /* shared evenly by the cases that are left */
    size_t cases;       /* that have yet to be timed */
    double limit_share; /* of each limit, in the runner that serves all cases */
} series_budget;

series_budget series_new_budget(const job_context *job, const case_list *cases);

typedef struct {
    const job_context *job;
    const program *kernel;
    case_list *cases;
    baselines *trusted;
    series_budget *budget;
} series_source;

/* Times case `index`, and gives the quickest series with its baseline: load can only have slowed
 * the others. */
bool series_time_case(series_source from, size_t index, case_order *order, call_site site,
                      case_reading *reading);
