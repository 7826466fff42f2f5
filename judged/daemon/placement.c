#include "judged/daemon/placement.h"

job_request placement_request(const pool_set *devices, const node *place, const problem *target,
                              const job_request *asked)
{
    job_request request = *asked, own = pools_request(devices, place, target);
    request.problem = own.problem;
    request.problem_version = own.problem_version;
    request.device = own.device;
    request.assumed = own.assumed;
    request.timing = own.timing;
    request.python = own.python;
    request.peaks = own.peaks;
    request.suite = asked->suite ?: own.suite;
    return request;
}

const node *placement_plan(const pool_set *devices, const problem *target, const job_request *asked,
                           job_plan *plan, errmsg *error)
{
    job_request plain = *asked;
    plain.only_case = NULL; /* it may be of another suite */
    const node *each;
    for (size_t i = 0; asked->arch && !plain.device && (each = pools_node(devices, i)); i++)
        plain.device = each->device.kind->architectures ? each->choices->label : NULL;
    const node *pool = pools_plan(devices, target, &plain, plan, error);
    if (!pool)
        return NULL;
    job_request request = placement_request(devices, pool, target, asked);
    return plan_job(&request, target, plan, error) ? pool : NULL;
}
