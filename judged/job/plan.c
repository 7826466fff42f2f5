#include "judged/job/plan.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "problems/sizes.h"

extern const job_mode mode_test, mode_ranked, mode_profile;
static const job_mode *const modes[] = {&mode_test, &mode_ranked, &mode_profile};

/* The first of the most preferred kind that suits the sources. */
static const device *default_device(const job_request *request, const language *source,
                                    errmsg *error)
{
    errmsg why_none = {"no device does"};
    const device_kind *kind;
    for (size_t i = 0; (kind = device_kind_at(i)); i++) {
        const device *found;
        if (language_suits(source, &request->sources, kind) &&
            (!request->arch || kind->architectures) && device_list(kind, &found, &why_none) > 0)
            return found;
    }
    errmsg_set(error, "this host cannot run %s%s: %s", source->name,
               request->arch ? " with --arch" : "", why_none.text);
    return NULL;
}

static bool choose_device(const job_request *request, job_plan *plan, errmsg *error)
{
    const char *name = request->assumed ? request->assumed->name : request->device;
    plan->device = request->assumed ? request->assumed
                   : name           ? device_find(name, error)
                                    : default_device(request, plan->language, error);
    plan->lacks_device =
        !plan->device && !request->arch && (!name || device_kind_of(name, &(errmsg){0}));
    return plan->device &&
           (language_runs_on(plan->language, plan->device->kind) ||
            FAIL(error, "%s does not run %s", plan->device->name, plan->language->name));
}

static bool choose_arch(const char *asked, job_plan *plan, errmsg *error)
{
    const device_kind *kind = plan->device->kind;
    plan->arch = asked ?: kind->default_arch;
    if (asked && !kind->architectures)
        return FAIL(error, "--arch says which card emu stands for, and means nothing on %s",
                    plan->device->name);
    return !asked || text_among(asked, kind->architectures) ||
           FAIL(error, "unknown arch '%.64s'; use one of: %s", asked, kind->architectures);
}

static bool check_case(const char *name, const problem *target, const job_plan *plan, errmsg *error)
{
    /* The reference process alone knows these: another judge's cases, and NAME.signs and the like.
     */
    if (target->format || (target->has_python_reference && strchr(name, '.')))
        return true;
    CLEANUP(buffer_free) buffer known = {0};
    for (size_t i = 0; i < plan->suite->case_count; i++) {
        const problem_case *spec = &plan->suite->cases[i];
        if (text_equal(spec->name, name))
            return plan->mode->is_ranked || !spec->hidden ||
                   FAIL(error, "%s is a hidden case, and those run only in ranked mode", name);
        buffer_printf(&known, "%s%s", i ? ", " : "", spec->name);
    }
    return FAIL(error, "the suite %s has no case '%.64s'; it has %s", plan->suite->name, name,
                known.data);
}

static bool read_seed(const char *text, uint64_t *seed, errmsg *error)
{
    char *end;
    errno = 0;
    *seed = strtoull(text, &end, 10);
    return (isdigit((unsigned char)*text) && !*end && errno == 0) ||
           FAIL(error, "the seed '%.64s' is not a whole number below 2^64", text);
}

static bool choose_mode(const char *name, job_plan *plan, errmsg *error)
{
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        if (text_equal(modes[i]->name, name ?: mode_ranked.name))
            return (plan->mode = modes[i]);
    }
    return FAIL(error, "unknown mode '%.64s'; the modes are test, ranked and profile", name);
}

bool plan_device(const job_request *request, job_plan *plan, errmsg *error)
{
    *plan = (job_plan){0};
    if (!sources_check(&request->sources, (size_t)request->limits.files,
                       (size_t)request->limits.source_bytes, error))
        return false;
    CLEANUP(solution_free) foreign_solution packed = {0};
    job_request unpacked = *request;
    if (solution_is_packed(&request->sources)) {
        if (!solution_unpack(&request->sources, &packed, error))
            return false;
        unpacked.sources = packed.files;
    }
    plan->language = request->language ? language_find(request->language, error)
                                       : language_detect(&unpacked.sources, error);
    return plan->language && choose_device(&unpacked, plan, error) &&
           choose_arch(request->arch, plan, error);
}

bool plan_job(const job_request *request, const problem *target, job_plan *plan, errmsg *error)
{
    if (!plan_device(request, plan, error) || !choose_mode(request->mode, plan, error))
        return false;
    if (solution_is_packed(&request->sources) && !target->format)
        return FAIL(error, "%s takes source files, and no solution in JSON", target->name);
    if (request->timing && !text_among(request->timing, "activity events"))
        return FAIL(error, "unknown timing '%.64s'; use activity or events", request->timing);
    plan->seeded = request->seed;
    plan->suite = problem_find_suite(
        target, request->suite ? request->suite : plan->device->kind->default_suite, error);
    plan->only_case = request->only_case;
    return plan->suite && (!plan->mode->complete_plan || plan->mode->complete_plan(plan, error)) &&
           (!request->only_case || check_case(request->only_case, target, plan, error)) &&
           sizes_check(request->sizes, target, plan->suite, error) &&
           (!request->seed || read_seed(request->seed, &plan->seed, error));
}
