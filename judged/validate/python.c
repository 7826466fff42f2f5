#include "judged/validate/python.h"

#include <string.h>

#include "judged/job/cases.h"
#include "judged/job/plan.h"

/* The kinds are those of kjudge_reference/weakness.py. Every job looks for the first four. */
static const struct {
    const char *kind, *claim;
    bool is_basic;
} claims[] = {
    {"zeros", "zeros fail", true},
    {"offset", "an error of half a typical element fails", true},
    {"copy", "a copy of an input fails", true},
    {"stale", "a stale output fails", true},
    {"constant", "a constant fails", false},
    {"scaled", "an output scaled by 1.05 fails", false},
    {"tail", "a missing tail fails", false},
};

static void report_claim(const problem *target, const case_facts *facts, size_t claim,
                         checklist *found)
{
    const problem_weakness *worst = NULL;
    for (size_t i = 0; i < facts->weakness_count; i++) {
        const problem_weakness *each = &facts->weaknesses[i];
        if (text_equal(each->kind, claims[claim].kind) &&
            (!worst || (*worst->remedy && !*each->remedy)))
            worst = each;
    }
    checklist_item item = {.status = CHECKLIST_OK, .name = claims[claim].claim, .detail = ""};
    AUTO_FREE char *detail = NULL;
    if (worst) {
        /* Another judge's tolerance is not the user's to tune. */
        item.status =
            claims[claim].is_basic || !target->format ? CHECKLIST_FAILED : CHECKLIST_WARNING;
        detail =
            text_format("as published, case %s accepts %s%s%s", worst->case_name, worst->words,
                        *worst->remedy ? "; a ranked job rejects that with " : "", worst->remedy);
        item.detail = detail;
        item.remedy = "draw inputs of both signs, at scales that make the output vary by far more "
                      "than atol, or tighten the tolerance";
    }
    checklist_add(found, item);
}

static bool plan_cases(job_context *job)
{
    CLEANUP(lock_release) device_lock lock = LOCK_NONE;
    CLEANUP(cases_free) case_list cases = {.is_for_problem_check = true};
    return context_take_cores(job, &lock, false) && cases_plan(job, &cases) &&
           cases_complete(job, &cases);
}

bool validate_python(const problem *target, const problem_suite *suite, const char *sizes,
                     checklist *found)
{
    CLEANUP(request_free)
    job_request request = {.device = device_cpu()->name,
                           .suite = suite->name,
                           .sizes = sizes,
                           .limits = settings_default_limits()};
    sources_add(&request.sources, "unused.py", "pass", strlen("pass"));
    CLEANUP(report_free) job_report report = {0};
    job_plan plan;
    bool runs = plan_job(&request, target, &plan, &report.result.message);
    if (runs) {
        job_context job = context_begin(&request, target, &plan, NULL, &report);
        runs = plan_cases(&job);
    }
    checklist_add(found, (checklist_item){.status = checklist_passes_if(runs),
                                          .name = "the reference runs, and passes its own check",
                                          .detail = report.result.message.text,
                                          .remedy = "correct the problem's code"});
    for (size_t claim = 0; runs && claim < COUNT_OF(claims); claim++)
        report_claim(target, &report.facts, claim, found);
    return runs;
}
