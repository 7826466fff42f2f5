#include "judged/daemon/placement.h"

#include "judged/build/language.h"
#include "problems/formats/solution.h"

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
    request.is_in_batch = true;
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

/* Prose with a brace in it passes for C, which the caller who named a card did not expect. */
static bool suits_device(const pool_set *devices, const job_request *asked, errmsg *error)
{
    const language *guessed = language_detect(&asked->sources, error);
    const node *named = asked->device ? pools_find(devices, asked->device, &(errmsg){0}) : NULL;
    return guessed && (!named || text_ends_with(asked->sources.files[0].name, ".py") ||
                       language_runs_on(guessed, named->device.kind) ||
                       FAIL(error, "the source reads as %s, which %s does not run", guessed->name,
                            asked->device));
}

bool placement_check_source(const pool_set *devices, const problem *target,
                            const job_request *asked, bool is_unnamed, errmsg *error)
{
    if (!sources_check(&asked->sources, (size_t)asked->limits.files,
                       (size_t)asked->limits.source_bytes, error))
        return false;
    if (!solution_is_packed(&asked->sources))
        return !is_unnamed || asked->language || suits_device(devices, asked, error);
    CLEANUP(solution_free) foreign_solution packed = {0};
    return target->format ? solution_unpack(&asked->sources, &packed, error)
                          : FAIL(error, "%s takes source files, and no JSON", target->name);
}
