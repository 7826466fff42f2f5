/* Where a request that has options of its own can run. */
#pragma once

#include "judged/daemon/pools.h"

/* What is `asked`, completed for that device. It borrows from the arguments. */
job_request placement_request(const pool_set *devices, const node *place, const problem *target,
                              const job_request *asked);

/* As pools_plan, and it checks every option. */
const node *placement_plan(const pool_set *devices, const problem *target, const job_request *asked,
                           job_plan *plan, errmsg *error);
