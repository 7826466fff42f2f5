#include "judged/job/kernel.h"

#include <assert.h>

#include "common/clock.h"
#include "judged/device/cores.h"
#include "judged/job/grade.h"
#include "judged/job/series.h"
#include "judged/measure/self_check.h"

static const double seconds_between_call_reports = 0.2;

typedef struct {
    const job_context *job;
    const program *kernel;
    case_list *cases;
    baselines *trusted;

    const char *case_name;
    int64_t next_call_report_ns;
    outcome first_failure; /* once `has_failed` */
    bool has_failed;
    series_budget budget;
} run_state;

static void tell_call(void *context, int done, int total)
{
    run_state *self = context;
    if (done > 0 && clock_now_ns() < self->next_call_report_ns)
        return;
    self->next_call_report_ns = clock_after_s(seconds_between_call_reports);
    context_tell(self->job, "timing", self->case_name, (size_t)done, (size_t)total);
}

static bool run_case(run_state *self, runner_handle *runner, size_t index)
{
    const job_context *job = self->job;
    instance *subject = &self->cases->items[index];
    const char *name = subject->spec->name;
    bool timed = self->trusted && subject->spec->calls > 0;
    prefetch_await(&self->cases->ahead);
    if (!confinement_in_time(&job->rules, job->result) ||
        (timed && !baselines_start_runners(job, self->cases, self->trusted)))
        return false;
    self->case_name = subject->spec->hidden ? NULL : name;
    context_tell(job, "checking", self->case_name, index, self->cases->count);

    case_report *entry = &job->report->cases[job->report->case_count++];
    *entry = (case_report){.spec = subject->spec,
                           .values = subject->values,
                           .flops = subject->flops,
                           .bytes = subject->bytes,
                           .is_work_estimated = grade_is_work_estimated(job->target)};
    call_site site = cases_site(job, self->cases, timed);
    if (timed)
        memcpy(site.runners, self->trusted->runners, sizeof site.runners);
    site.runners[TIMED_KERNEL] = runner;
    const char *weak_output = NULL;
    case_order order = {.rules = &job->rules,
                        .weak_output = subject->spec->hidden ? NULL : &weak_output,
                        .worst_error = job->request->measures_error ? &entry->worst_error : NULL,
                        .usage = subject->spec->hidden ? NULL : &job->report->usage,
                        .requires_kernel = job->request->require_kernel,
                        .on_call = tell_call,
                        .context = self};
    series_source from = {job, self->kernel, self->cases, self->trusted, &self->budget};
    if (!(timed ? series_time_case(from, index, &order, site, &entry->times)
                : case_run(&order, &site, subject))) {
        entry->verdict = job->result->verdict;
        if (entry->verdict == VERDICT_WRONG_ANSWER)
            entry->mismatch = subject->mismatch;
        assert(entry->verdict != VERDICT_ACCEPTED);
        return FAIL(&job->result->message, "case %s: %s", name, job->result->message.text);
    }
    entry->verdict = VERDICT_ACCEPTED;
    entry->timed = timed;
    AUTO_FREE char *zeros = weak_output ? text_format("zeros in %s", weak_output) : NULL;
    if (zeros)
        cases_note_weak(job->report, name, zeros);
    if (timed && order.made->is_throttled)
        text_list_add(&job->report->notes,
                      "the card stayed throttled during case %s, so its times may be long", name);
    return true;
}

/* Keeps the first failure for the report, unless a later one voids any credit: the judge's own, or
 * a broken rule. Returns whether to go on with the next case. */
static bool note_failure(run_state *self, bool hidden, bool was_in_case)
{
    const job_context *job = self->job;
    bool is_final = job->result->verdict == VERDICT_JUDGE_ERROR ||
                    job->result->verdict == VERDICT_RULE_VIOLATION;
    if (!self->has_failed || is_final) {
        self->first_failure = *job->result;
        job->report->failed_in_hidden = hidden;
    }
    self->has_failed = true;
    *job->result = OUTCOME_UNDECIDED;
    return job->request->keep_going && was_in_case && !is_final;
}

/* `early` is NULL, or a runner that has been spawned for the group. */
static bool run_group(run_state *self, bool hidden, runner_handle **early)
{
    const job_context *job = self->job;
    const case_list *cases = self->cases;
    size_t next = hidden ? cases->public_count : 0,
           end = hidden ? cases->count : cases->public_count;
    runner_order order =
        context_runner(job, self->kernel, cases->tensor_bytes[hidden], self->trusted && !hidden);
    while (next < end) {
        CLEANUP(runner_free_at) runner_handle *runner = early ? TAKE(*early) : NULL;
        bool passed = runner_start(&runner, &order, &job->rules, job->result);
        size_t first = next;
        while (passed && next < end)
            passed = run_case(self, runner, next++);
        runner_append_output(runner, hidden ? &job->report->hidden_output : &job->report->output);
        if (self->trusted)
            baselines_end_runners(self->trusted);
        if (!passed && !note_failure(self, hidden, next > first && job->report->case_count == next))
            return false;
    }
    return true;
}

/* Python takes seconds to start, so off a card it does that ahead of its turn. One that cannot be
 * spawned early says why then. */
static runner_handle *spawn_early(const job_context *job, const program *kernel)
{
    if (job->plan->device->card || !job->plan->language->python)
        return NULL;
    runner_order order = context_runner(job, kernel, 0, false);
    return runner_spawn(&order, &job->rules, &(errmsg){0});
}

runner_handle *kernel_spawn(const job_context *job, const program *kernel, const case_list *cases)
{
    return cases->reference->describe ? spawn_early(job, kernel) : NULL;
}

/* Beside the public cases, unless those are timed. */
static runner_handle *spawn_for_hidden(const run_state *self)
{
    size_t public_count = self->cases->public_count;
    bool has_both = public_count > 0 && public_count < self->cases->count;
    return has_both && !self->trusted ? spawn_early(self->job, self->kernel) : NULL;
}

bool kernel_check_device(const job_context *job, case_list *cases)
{
    const device *host = job->plan->device;
    if (!host->card || job->result->verdict == VERDICT_COMPILE_ERROR)
        return false;
    cases_end_reference(cases);
    const size_t *bytes = cases->tensor_bytes, needed = bytes[bytes[1] > bytes[0]];
    errmsg why;
    if (!self_check_run(host, 0, &job->rules, &why)) {
        job->report->device_faulty = true;
        errmsg_set(&job->result->message, "%s is faulty: %s", host->name, why.text);
    } else if (job->result->verdict == VERDICT_MEMORY_LIMIT &&
               !self_check_run(host, needed, &job->rules, &why)) {
        errmsg_set(&job->result->message, "%s has not even the %.1f GB free that the tensors need",
                   host->name, (double)needed / 0x1p30);
    } else {
        return false;
    }
    job->result->verdict = VERDICT_JUDGE_ERROR;
    job->report->failed_in_hidden = false;
    return false;
}

bool kernel_run_cases(const job_context *job, const program *kernel, case_list *cases,
                      baselines *trusted, runner_handle **early)
{
    run_state self = {.job = job, .kernel = kernel, .cases = cases, .trusted = trusted};
    self.budget = series_new_budget(job, cases);
    CLEANUP(runner_free_at) runner_handle *for_hidden = spawn_for_hidden(&self);
    if (job->plan->device->cores && !job->rules.is_crowded)
        cores_pin_judge();
    if (run_group(&self, false, early)) {
        /* Each group has a sandbox and memory of its own, so nothing is carried into or out of the
         * hidden cases. */
        cases_release_memory(cases);
        tensors_expect(&cases->memory, cases->items + cases->public_count,
                       cases->count - cases->public_count);
        run_group(&self, true, cases->public_count > 0 ? &for_hidden : early);
    }
    cases_release_memory(cases);
    cores_unpin_judge();
    assert(self.has_failed || job->report->case_count == cases->count);
    if (!self.has_failed)
        return true;
    *job->result = self.first_failure;
    return kernel_check_device(job, cases);
}
