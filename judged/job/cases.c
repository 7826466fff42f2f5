#include "judged/job/cases.h"

#include <assert.h>

#include "judged/build/problem_code.h"

bool cases_plan(const job_context *job, case_list *self)
{
    context_tell(job, "building", NULL, 0, 0);
    errmsg *error = &job->result->message;
    const kj_plugin *plugin = problem_code_plugin(job->target, &job->rules, error);
    if (!plugin)
        return false;
    const job_plan *plan = job->plan;
    self->items = memory_alloc(plan->suite->case_count, sizeof *self->items);
    job->report->cases = memory_alloc(plan->suite->case_count, sizeof *job->report->cases);
    for (size_t i = 0; i < plan->suite->case_count; i++) {
        const problem_case *spec = &plan->suite->cases[i];
        if ((spec->hidden && !plan->mode->is_ranked) ||
            (plan->only_case && !text_equal(spec->name, plan->only_case)))
            continue;
        assert(spec->hidden ? spec->calls == 0 : self->public_count == self->count);
        instance *subject = &self->items[self->count++];
        uint64_t seed = spec->hidden ? job->report->hidden_seed : job->report->seed;
        if (!instance_plan(subject, job->target, spec, plugin, seed, error)) {
            job->report->failed_in_hidden = spec->hidden;
            return FAIL(error, "the problem is faulty: %s", error->text);
        }
        self->public_count += !spec->hidden;
        if (subject->tensor_bytes > self->tensor_bytes[spec->hidden])
            self->tensor_bytes[spec->hidden] = subject->tensor_bytes;
    }
    tensors_expect(&self->memory, self->items, self->public_count);
    return true;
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

void cases_free(case_list *self)
{
    cases_release_memory(self);
    free(self->items);
}
