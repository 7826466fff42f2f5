#include "judged/job/baselines.h"

#include "judged/build/language.h"
#include "judged/build/problem_code.h"
#include "judged/measure/case.h"
#include "judged/measure/peaks.h"

bool baselines_find_peaks(const job_context *job, bool afresh, baselines *self)
{
    const job_request *request = job->request;
    device_peaks given = {0}, own = {0};
    if (!request->peaks_model || text_equal(request->peaks_model, job->report->device_model))
        given = request->peaks;
    self->peaks_are_own = given.gflops == 0 || given.gb_per_s == 0;
    recipe_order order = context_trusted_order(job);
    if (self->peaks_are_own && !peaks_find(&order, afresh, &own, &job->result->message))
        return false;
    job->report->peaks.gflops = given.gflops > 0 ? given.gflops : own.gflops;
    job->report->peaks.gb_per_s = given.gb_per_s > 0 ? given.gb_per_s : own.gb_per_s;
    return true;
}

static bool build(const job_context *job, timed_program which, program *built)
{
    program_free(built);
    *built = (program){.is_empty = which == TIMED_FLOOR};
    recipe_order order = context_trusted_order(job);
    if (which == TIMED_BASELINE)
        return problem_code_baseline(&order, built, &job->result->message);
    /* On `cpu` a language's dispatch is part of the call. On a card it is the floor's. */
    return !call_clock(order.host)->has_span || language_build(&order, built, job->result);
}

static bool start_runner(const job_context *job, const case_list *cases, timed_program which,
                         baselines *self)
{
    runner_order order = context_runner(job, &self->built[which], cases->tensor_bytes[false], true);
    order.trusted_as = which == TIMED_BASELINE ? "the baseline" : "the empty kernel";
    return build(job, which, &self->built[which]) &&
           runner_start(&self->runners[which], &order, &job->rules, job->result);
}

bool baselines_start_runners(const job_context *job, const case_list *cases, baselines *self)
{
    if (self->runners[TIMED_FLOOR] || !call_clock(job->plan->device)->takes_turns)
        return true;
    context_tell(job, "measuring", NULL, 0, 0);
    /* The peaks come last, when no runner is still starting. */
    return start_runner(job, cases, TIMED_BASELINE, self) &&
           start_runner(job, cases, TIMED_FLOOR, self) && baselines_find_peaks(job, false, self);
}

void baselines_end_runners(baselines *self)
{
    runner_free_at(&self->runners[TIMED_BASELINE]);
    runner_free_at(&self->runners[TIMED_FLOOR]);
}

static bool time_alone(const job_context *job, case_list *cases, timed_program which,
                       baselines *self)
{
    bool passed = start_runner(job, cases, which, self);
    for (size_t i = 0; passed && i < cases->public_count; i++) {
        /* Its answers may linger on the card, so they must not be the submission's. */
        instance subject = cases_again(&cases->items[i], "trusted", which);
        if (subject.spec->calls == 0)
            continue;
        context_tell(job, "measuring", subject.spec->name, i, cases->public_count);
        call_site site = cases_site(job, cases, true);
        site.runners[which] = self->runners[which];
        errmsg *error = &job->result->message;
        passed = case_run(&(case_order){.rules = &job->rules, .made = &self->made[i]}, &site,
                          &subject) ||
                 FAIL(error, "case %s: %s", subject.spec->name, error->text);
    }
    baselines_end_runners(self);
    return passed;
}

bool baselines_begin(const job_context *job, case_list *cases, baselines *self)
{
    self->made = memory_alloc(cases->count, sizeof *self->made);
    self->case_count = cases->count;
    bool times_any = false;
    for (size_t i = 0; i < cases->public_count; i++)
        times_any |= cases->items[i].spec->calls > 0;
    return !times_any || call_clock(job->plan->device)->takes_turns ||
           (time_alone(job, cases, TIMED_BASELINE, self) &&
            time_alone(job, cases, TIMED_FLOOR, self) && baselines_find_peaks(job, false, self));
}

void baselines_free(baselines *self)
{
    baselines_end_runners(self);
    for (timed_program which = 0; which < TIMED_COUNT; which++)
        program_free(&self->built[which]);
    for (size_t i = 0; i < self->case_count; i++)
        reading_free_calls(&self->made[i]);
    free(self->made);
}
