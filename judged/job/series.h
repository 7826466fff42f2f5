/* A timed case: one series of calls, and more while the host is busy. */
#pragma once

#include "judged/job/baselines.h"
#include "judged/measure/case.h"

typedef struct {
    const job_context *job;
    const program *kernel;
    case_list *cases;
    baselines *trusted;
} series_source;

/* Times case `index`, and gives the quickest series with its baseline: load can only have slowed
 * the others. */
bool series_time_case(series_source from, size_t index, case_order *order, call_site site,
                      case_reading *reading);
