/* Where a batch's candidate, which has options of its own, can run. */
#pragma once

#include "judged/daemon/pools.h"

/* What is `asked`, completed for that device. It borrows from the arguments. */
job_request placement_request(const pool_set *devices, const node *place, const problem *target,
                              const job_request *asked);

/* As pools_plan, and it checks every option. */
const node *placement_plan(const pool_set *devices, const problem *target, const job_request *asked,
                           job_plan *plan, errmsg *error);

/* A model may write anything. Such a failure is the candidate's compile_error, where one of
 * placement_plan is the caller's mistake. `is_unnamed` says that it came as text. */
bool placement_check_source(const pool_set *devices, const problem *target,
                            const job_request *asked, bool is_unnamed, errmsg *error);
