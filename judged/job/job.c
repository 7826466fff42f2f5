#include "judged/job/job.h"

#include <math.h>
#include <sodium.h>
#include <sys/resource.h>

#include "common/clock.h"
#include "judged/build/problem_code.h"
#include "judged/device/cores.h"
#include "judged/job/baselines.h"
#include "judged/job/grade.h"
#include "judged/job/job_steps.h"
#include "judged/job/profile.h"
#include "judged/measure/case.h"
#include "judged/measure/self_check.h"

static const double seconds_between_call_reports = 0.2;

void job_tell(const job *self, const char *step, size_t done, size_t total)
{
    if (self->listener)
        self->listener(&(job_progress){step, self->case_name, (int)done, (int)total});
}

static void tell_waiting(void *self)
{
    job_tell(self, "waiting", 0, 0);
}

static void tell_call(void *context, int done, int total)
{
    job *self = context;
    if (done > 0 && clock_now_ns() < self->next_call_report_ns)
        return;
    self->next_call_report_ns = clock_after_s(seconds_between_call_reports);
    job_tell(self, "timing", (size_t)done, (size_t)total);
}

static bool plan_cases(job *self)
{
    errmsg *error = &self->result->message;
    const kj_plugin *plugin = problem_code_plugin(self->target, &self->rules, error);
    if (!plugin)
        return false;
    const problem_suite *suite = self->plan->suite;
    self->cases = memory_alloc(suite->case_count, sizeof *self->cases);
    self->report->cases = memory_alloc(suite->case_count, sizeof *self->report->cases);
    for (size_t i = 0; i < suite->case_count; i++) {
        const problem_case *spec = &suite->cases[i];
        if ((spec->hidden && !self->plan->ranked) ||
            (self->plan->only_case && !text_equal(spec->name, self->plan->only_case)))
            continue;
        instance *subject = &self->cases[self->case_count++];
        uint64_t seed = spec->hidden ? self->report->hidden_seed : self->report->seed;
        if (!instance_plan(subject, self->target, spec, plugin, seed, error)) {
            self->report->failed_in_hidden = spec->hidden;
            return FAIL(error, "the problem is faulty: %s", error->text);
        }
        self->public_count += !spec->hidden;
        if (subject->tensor_bytes > self->tensor_bytes[spec->hidden])
            self->tensor_bytes[spec->hidden] = subject->tensor_bytes;
    }
    tensors_expect(&self->memory, self->cases, self->public_count);
    return true;
}

recipe_order job_trusted_order(const job *self)
{
    return (recipe_order){.target = self->target,
                          .host = self->plan->device,
                          .language = self->plan->language,
                          .trusted = true,
                          .for_profiler = self->plan->profiler,
                          .python = self->request->python,
                          .rules = &self->rules,
                          .log = &self->report->build_log,
                          .notes = &self->report->notes};
}

static bool build_submission(job *self)
{
    recipe_order order = job_trusted_order(self);
    order.sources = &self->request->sources;
    order.trusted = false;
    if (self->request->of_baseline)
        return problem_code_baseline(&order, &self->built, &self->result->message);
    bool built = recipe_follow(&order, &self->built, self->result);
    if (self->plan->device != device_cpu()) {
        resources_take(&self->report->build_log, &self->report->resources);
        resources_demangle(&self->report->resources, &self->rules);
    }
    return built;
}

static runner_order runner_for(const job *self, const program *built, const char *trusted_as,
                               bool hidden)
{
    span_method method =
        text_equal(self->request->timing, "events") ? SPAN_BY_EVENTS : SPAN_BY_ACTIVITY;
    return (runner_order){.built = built,
                          .host = self->plan->device,
                          .method = self->is_timed && !hidden ? method : SPAN_NONE,
                          .trusted_as = trusted_as,
                          .tensor_bytes = self->tensor_bytes[hidden]};
}

bool job_start_runner(job *self, runner_handle **started, const program *built,
                      const char *trusted_as, bool hidden)
{
    runner_order order = runner_for(self, built, trusted_as, hidden);
    return runner_start(started, &order, &self->rules, self->result);
}

static bool times_case(const job *self, size_t index)
{
    return self->is_timed && self->cases[index].spec->calls > 0;
}

static bool run_case(job *self, runner_handle *submission, size_t index)
{
    instance *subject = &self->cases[index];
    bool timed = times_case(self, index);
    prefetch_await(&self->ahead);
    self->case_name = subject->spec->hidden ? NULL : subject->spec->name;
    if (!confinement_in_time(&self->rules, self->result) || (timed && !baselines_prepare(self)))
        return false;
    job_tell(self, "checking", index, self->case_count);

    case_report *entry = &self->report->cases[self->report->case_count++];
    *entry = (case_report){.spec = subject->spec,
                           .values = subject->values,
                           .flops = subject->flops,
                           .bytes = subject->bytes};
    case_order order = {.submission = submission,
                        .baseline = timed ? self->baseline : NULL,
                        .floor = timed ? self->floor : NULL,
                        .memory = &self->memory,
                        .clock = self->plan->device->kind->clock,
                        .rules = &self->rules,
                        .evict = timed && self->scoring->evict,
                        .worst_error = self->request->measures_error ? &entry->worst_error : NULL,
                        .on_call = tell_call,
                        .context = self};
    bool passed = case_run(&order, subject, &entry->times, self->result);
    entry->verdict = passed ? VERDICT_ACCEPTED : self->result->verdict;
    entry->timed = passed && timed;
    if (entry->timed && entry->times.disturbed)
        text_list_add(&self->report->notes,
                      "the host was busy during case %s, so its times may be long",
                      subject->spec->name);
    if (!passed)
        errmsg_set(&self->result->message, "case %s: %s", subject->spec->name,
                   self->result->message.text);
    return passed;
}

/* Keeps the first failure for the report, unless a later one is the judge's. Returns whether to go
 * on with the next case. */
static bool note_failure(job *self, bool hidden, bool was_in_case)
{
    bool is_judges = self->result->verdict == VERDICT_JUDGE_ERROR;
    if (!self->has_failed || is_judges) {
        self->first_failure = *self->result;
        self->report->failed_in_hidden = hidden;
    }
    self->has_failed = true;
    *self->result = OUTCOME_UNDECIDED;
    baselines_end(self);
    return self->request->keep_going && was_in_case && !is_judges;
}

/* Each group gets a sandbox and a stage of its own, so nothing is carried into or out of the hidden
 * cases. */
static bool run_group(job *self, bool hidden, runner_handle **launched)
{
    size_t next = hidden ? self->public_count : 0;
    size_t end = hidden ? self->case_count : self->public_count;
    if (hidden) {
        tensors_close(&self->memory);
        tensors_expect(&self->memory, self->cases + next, end - next);
    }
    while (next < end) {
        CLEANUP(runner_free_at) runner_handle *submission = launched ? TAKE(*launched) : NULL;
        bool passed = job_start_runner(self, &submission, &self->built,
                                       self->request->of_baseline ? "the baseline" : NULL, hidden);
        size_t first = next;
        while (passed && next < end)
            passed = run_case(self, submission, next++);
        runner_append_output(submission,
                             hidden ? &self->report->hidden_output : &self->report->output);
        if (!passed &&
            !note_failure(self, hidden, next > first && self->report->case_count == next))
            return false;
    }
    return true;
}

/* Only a card that still works can have shown that the kernel does not. */
static void check_card_after_failure(job *self)
{
    const device *host = self->plan->device;
    if (!host->card || self->result->verdict == VERDICT_COMPILE_ERROR)
        return;
    size_t *bytes = self->tensor_bytes, needed = bytes[bytes[1] > bytes[0]];
    errmsg why;
    if (!self_check_run(host, 0, &self->rules, &why)) {
        self->report->device_faulty = true;
        errmsg_set(&self->result->message, "%s is faulty: %s", host->name, why.text);
    } else if (self->result->verdict == VERDICT_MEMORY_LIMIT &&
               !self_check_run(host, needed, &self->rules, &why)) {
        errmsg_set(&self->result->message, "%s has not even the %.1f GB free that the tensors need",
                   host->name, (double)needed / 0x1p30);
    } else {
        return;
    }
    self->result->verdict = VERDICT_JUDGE_ERROR;
    self->report->failed_in_hidden = false;
}

runner_handle *job_launch_early(const job *self, const program *built, const char *trusted_as,
                                bool hidden)
{
    runner_order order = runner_for(self, built, trusted_as, hidden);
    return runner_spawn(&order, &self->rules, &(errmsg){0});
}

/* Where nothing is timed, it can start beside the public cases. */
static runner_handle *launch_for_hidden(const job *self)
{
    if (self->is_timed || !language_is_python(self->plan->language) || self->public_count == 0 ||
        self->public_count == self->case_count)
        return NULL;
    return job_launch_early(self, &self->built, NULL, true);
}

/* Starts what needs no submission, to go on beside its compiler. All of it has ended or is stopped
 * before a call is timed. */
static void start_ahead(job *self)
{
    bool times_any = false;
    for (size_t i = 0; i < self->public_count; i++)
        times_any |= times_case(self, i);
    if (times_any)
        baselines_launch(self);
    if (self->public_count == 0)
        return;
    self->ahead =
        (prefetch){.memory = &self->memory, .first = self->cases, .is_timed = times_case(self, 0)};
    prefetch_begin(&self->ahead);
}

static void release_cases(job *self)
{
    prefetch_cancel(&self->ahead);
    baselines_end(self);
    tensors_close(&self->memory);
}

bool job_run_cases(job *self)
{
    CLEANUP(runner_free_at) runner_handle *for_hidden = launch_for_hidden(self);
    if (self->plan->device == device_cpu())
        cores_pin_judge();
    if (run_group(self, false, NULL)) {
        baselines_end(self);
        run_group(self, true, &for_hidden);
    }
    release_cases(self);
    cores_unpin_judge();
    if (!self->has_failed)
        return true;
    *self->result = self->first_failure;
    check_card_after_failure(self);
    return false;
}

bool job_take_device(job *self, device_lock *lock, bool exclusive)
{
    if (!lock_take(lock, self->plan->device, exclusive, tell_waiting, self, &self->result->message))
        return false;
    self->rules.deadline_ns = clock_after_s(self->rules.limits.job_s);
    return true;
}

bool job_build(job *self, bool runs_next)
{
    job_tell(self, "building", 0, 0);
    if (!plan_cases(self))
        return false;
    if (runs_next)
        start_ahead(self);
    if (build_submission(self))
        return true;
    release_cases(self);
    return false;
}

static bool judge(job *self)
{
    bool profiled = self->plan->profiler;
    if (profiled && !profile_is_possible(self))
        return false;
    /* A job that measures has the device to itself from its first compiler to its last check. */
    CLEANUP(lock_release) device_lock lock;
    if (!job_take_device(self, &lock, self->is_timed || profiled) || !job_build(self, true))
        return false;
    bool passed = job_run_cases(self);
    if (profiled)
        return passed && profile_take(self);
    /* That may only mean that the peaks were measured on a busy host. */
    if (passed && self->peaks_are_own && grade_doubts_peaks(self->report, self->scoring) &&
        !baselines_find_peaks(self, true))
        return false;
    return grade_job(self->report, self->scoring, passed);
}

void job_refuse(const job_request *request, const errmsg *why, job_report *report)
{
    *report = (job_report){.result = {VERDICT_JUDGE_ERROR, *why},
                           .score = NAN,
                           .problem = request->problem ? basename(request->problem) : NULL,
                           .language = request->language,
                           .device = request->device,
                           .mode = request->mode,
                           .sandboxed = !request->no_sandbox};
}

static bool has_low_ulimit(int resource, const confinement *rules)
{
    struct rlimit own;
    return getrlimit(resource, &own) == 0 &&
           (double)own.rlim_max <
               fmax(rules->limits.memory_bytes, rules->limits.compile_memory_bytes);
}

static void begin_report(const job *self)
{
    const job_plan *plan = self->plan;
    job_report *report = self->report;
    *report =
        (job_report){.result = OUTCOME_UNDECIDED,
                     .score = NAN,
                     .problem = self->target->name,
                     .problem_version = device_problem_version(plan->device, self->target),
                     .language = plan->language->name,
                     .mode = plan->mode,
                     .suite = plan->suite->name,
                     .device = plan->device->name,
                     .device_model = plan->device->model,
                     .clock = device_clock_name(plan->device),
                     .timing_method = device_timing_method(plan->device, self->request->timing),
                     .sandboxed = !self->request->no_sandbox,
                     .has_seeds = true,
                     .seed = plan->seed,
                     .hidden_seed = plan->seed,
                     .sources = &self->request->sources};
    if (!plan->seeded) {
        randombytes_buf(&report->seed, sizeof report->seed);
        randombytes_buf(&report->hidden_seed, sizeof report->hidden_seed);
    }
    if (has_low_ulimit(RLIMIT_AS, &self->rules) || has_low_ulimit(RLIMIT_DATA, &self->rules))
        text_list_add(&report->notes, "this host's ulimit allows less memory than the judge's "
                                      "limits do, so an allocation may fail early");
    if (!report->sandboxed)
        text_list_add(&report->notes, "this ran without the sandbox");
    if (plan->device->kind->clock == CLOCK_KIND_NONE)
        text_list_add(&report->notes, "%semu gives a verdict but no time and no score",
                      self->request->device ? ""
                                            : "this host has no card for it, so it went to emu: ");
    if (plan->ranked && plan->device == device_cpu() && cores_plan()->shared)
        text_list_add(&report->notes,
                      "the judge and the kernel shared the only core, so the clock is coarse");
}

void job_begin(job *self, const job_request *request, const problem *target, const job_plan *plan,
               job_listener *listener, job_report *report)
{
    *self = (job){.request = request,
                  .target = target,
                  .plan = plan,
                  .scoring = problem_scoring_for(target, plan->device->model),
                  .report = report,
                  .result = &report->result,
                  .rules = {.limits = request->limits,
                            .unconfined = request->no_sandbox,
                            .builds_afresh = request->builds_afresh},
                  .is_timed = plan->ranked && plan->device->kind->clock != CLOCK_KIND_NONE,
                  .listener = listener};
    begin_report(self);
}

void job_end(job *self)
{
    program_free(&self->built);
    program_free(&self->built_baseline);
    program_free(&self->built_floor);
    free(self->cases);
}

void job_run(const job_request *request, const problem *target, const job_plan *plan,
             job_listener *listener, job_report *report)
{
    job self;
    job_begin(&self, request, target, plan, listener, report);
    if (judge(&self))
        report->result = (outcome){.verdict = VERDICT_ACCEPTED};
    job_end(&self);
}
