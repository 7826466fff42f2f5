#include "judged/job/cases.h"

#include <assert.h>

#include "judged/build/problem_code.h"
#include "judged/reference/plugin.h"
#include "judged/reference/plugin_on_card.h"
#include "judged/reference/process.h"
#include "problems/sizes.h"

static bool plan_listed(const job_context *job, const kj_plugin *plugin, case_list *self)
{
    const job_plan *plan = job->plan;
    errmsg *error = &job->result->message;
    problem_case *specs = sizes_apply(job->request->sizes, plan->suite, error);
    job->report->facts.specs = specs;
    self->items = memory_alloc(plan->suite->case_count, sizeof *self->items);
    for (size_t i = 0; specs && i < plan->suite->case_count; i++) {
        const problem_case *spec = &specs[i];
        /* The reference process picks the one case itself. */
        if ((spec->hidden && !plan->mode->is_ranked) ||
            (plugin && plan->only_case && !text_equal(spec->name, plan->only_case)))
            continue;
        uint64_t seed = spec->hidden ? job->report->hidden_seed : job->report->seed;
        if (!instance_plan(&self->items[self->count++], job->target, spec, plugin, seed, error)) {
            job->report->failed_in_hidden = spec->hidden;
            return FAIL(error, "the problem is faulty: %s", error->text);
        }
    }
    return specs;
}

static void take_stock(const job_context *job, case_list *self)
{
    job->report->cases = memory_alloc(self->count, sizeof *job->report->cases);
    for (size_t i = 0; i < self->count; i++) {
        const instance *subject = &self->items[i];
        bool hidden = subject->spec->hidden;
        assert(hidden ? subject->spec->calls == 0 : self->public_count == i);
        self->public_count += !hidden;
        if (subject->tensor_bytes > self->tensor_bytes[hidden])
            self->tensor_bytes[hidden] = subject->tensor_bytes;
    }
    tensors_expect(&self->memory, self->items, self->public_count);
}

/* It costs a second or two to begin with, which single calls would not repay. */
static bool may_stay_on_card(const job_context *job, const case_list *self)
{
    bool has_calls = false;
    for (size_t i = 0; i < self->public_count; i++)
        has_calls |= self->items[i].spec->calls > 0;
    return self->is_timed && has_calls && job->plan->device->kind->shares_memory &&
           !job->request->measures_error;
}

static reference *start_process(const job_context *job, bool is_for_problem_check)
{
    job_report *report = job->report;
    recipe_order build = context_trusted_order(job);
    build.notes = &report->notes;
    bool is_ranked = job->plan->mode->is_ranked;
    reference_order order = {.only_case = job->plan->only_case,
                             .seed = report->seed,
                             .hidden_seed = report->hidden_seed,
                             .is_ranked = is_ranked,
                             .is_for_problem_check = is_for_problem_check,
                             .is_timed = is_ranked && !is_for_problem_check &&
                                         call_clock(build.host)->summarise,
                             .as_published = job->request->as_published};
    if (!problem_is_python(job->target))
        return reference_of_plugin_on_card(&build, &order);
    return reference_of_process(&build, &order, &report->facts, &report->failed_in_hidden,
                                &job->result->message);
}

bool cases_plan(const job_context *job, case_list *self)
{
    context_tell(job, "building", NULL, 0, 0);
    if (problem_is_python(job->target))
        return plan_listed(job, NULL, self) &&
               (self->reference = start_process(job, self->is_for_problem_check));
    self->reference = reference_of_plugin();
    const kj_plugin *plugin = problem_code_plugin(job->target, &job->rules, &job->result->message);
    if (!plugin || !plan_listed(job, plugin, self))
        return false;
    take_stock(job, self);
    if (may_stay_on_card(job, self))
        self->reference = start_process(job, false);
    return true;
}

void cases_note_weak(job_report *report, const char *case_name, const char *wrong_answer)
{
    text_list_add(&report->notes,
                  "the problem is weak, and cannot tell right from wrong: case %s accepts %.200s",
                  case_name, wrong_answer);
}

/* One note for the first that the judge rejects, and one for the first that it cannot. */
static void note_weaknesses(job_report *report)
{
    bool noted[2] = {false, false};
    for (size_t i = 0; i < report->facts.weakness_count; i++) {
        const problem_weakness *found = &report->facts.weaknesses[i];
        bool is_rejected = *found->remedy;
        if (!noted[is_rejected] && is_rejected)
            text_list_add(&report->notes,
                          "as published, case %s would accept %.200s, so it was judged with %.40s",
                          found->case_name, found->words, found->remedy);
        else if (!noted[is_rejected])
            cases_note_weak(report, found->case_name, found->words);
        noted[is_rejected] = true;
    }
}

bool cases_complete(const job_context *job, case_list *self)
{
    reference *source = self->reference;
    if (source->describe) {
        if (!source->describe(source, &self->items, &self->count, job->result))
            return false;
        take_stock(job, self);
        note_weaknesses(job->report);
    }
    self->is_on_card =
        may_stay_on_card(job, self) && source->try_card(source, self->items, self->count);
    return true;
}

call_site cases_site(const job_context *job, case_list *self, bool timed)
{
    return (call_site){.host = job->plan->device,
                       .clock = call_clock(job->plan->device),
                       .evict = timed && job->scoring->evict,
                       .is_on_card = self->is_on_card,
                       .reference = self->reference,
                       .memory = &self->memory,
                       .result = job->result};
}

void cases_prefetch(case_list *self, bool timed)
{
    if (self->public_count == 0)
        return;
    self->ahead = (prefetch){.memory = &self->memory,
                             .first = self->items,
                             .is_timed = timed && self->items->spec->calls > 0};
    prefetch_begin(&self->ahead);
}

size_t cases_count_timed(const case_list *self)
{
    size_t count = 0;
    for (size_t i = 0; i < self->public_count; i++)
        count += self->items[i].spec->calls > 0;
    return count;
}

instance cases_again(const instance *subject, const char *purpose, uint64_t number)
{
    instance again = *subject;
    again.key = random_subkey(&subject->key, purpose, number);
    again.draws = 0;
    again.is_drawn_ahead = false;
    return again;
}

void cases_release_memory(case_list *self)
{
    prefetch_cancel(&self->ahead);
    tensors_close(&self->memory);
}

void cases_end_reference(case_list *self)
{
    reference *source = TAKE(self->reference);
    if (source && source->end)
        source->end(source);
}

void cases_free(case_list *self)
{
    cases_release_memory(self);
    cases_end_reference(self);
    free(self->items);
}
