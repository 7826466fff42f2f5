#include "judged/job/context.h"

#include <math.h>
#include <sodium.h>
#include <sys/resource.h>

#include "common/clock.h"
#include "judged/build/language.h"
#include "judged/build/problem_code.h"
#include "judged/device/cores.h"

static bool has_low_ulimit(int resource, const confinement *rules)
{
    struct rlimit own;
    return getrlimit(resource, &own) == 0 &&
           (double)own.rlim_max <
               fmax(rules->limits.memory_bytes, rules->limits.compile_memory_bytes);
}

static void begin_report(const job_context *self)
{
    const job_plan *plan = self->plan;
    job_report *report = self->report;
    *report =
        (job_report){.result = OUTCOME_UNDECIDED,
                     .score = NAN,
                     .problem = self->target->name,
                     .problem_version = request_problem_version(plan->device, self->target),
                     .language = plan->language->name,
                     .mode = plan->mode->name,
                     .arch = plan->arch,
                     .sizes = self->request->sizes,
                     .as_published = self->request->as_published,
                     .requires_kernel = self->request->require_kernel,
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
    if (self->request->sizes)
        text_list_add(&report->notes,
                      "--set changed the sizes, so this result belongs on no board");
    if (!report->sandboxed)
        text_list_add(&report->notes, "this ran without the sandbox");
    if (plan->arch)
        text_list_add(&report->notes, "%semu gives a verdict but no time and no score",
                      self->request->device || self->request->arch
                          ? ""
                          : "this host has no card for it, so it went to emu: ");
    if (plan->mode->is_ranked && plan->device->cores && cores_plan()->shared)
        text_list_add(&report->notes,
                      "the judge and the kernel shared the only core, so the clock is coarse");
}

job_context context_begin(const job_request *request, const problem *target, const job_plan *plan,
                          job_listener *listener, job_report *report)
{
    job_context self = {.request = request,
                        .target = target,
                        .plan = plan,
                        .scoring = problem_scoring_for(target, plan->device->model),
                        .rules = {.limits = request->limits,
                                  .unconfined = request->no_sandbox,
                                  .builds_afresh = request->builds_afresh,
                                  .has_next_job = request->is_in_batch && !request->no_sandbox},
                        .listener = listener,
                        .report = report,
                        .result = &report->result};
    begin_report(&self);
    return self;
}

void context_tell(const job_context *self, const char *stage, const char *case_name, size_t done,
                  size_t total)
{
    if (self->listener)
        self->listener(&(job_progress){stage, case_name, (int)done, (int)total});
}

static void tell_waiting(const void *self)
{
    context_tell(self, "waiting", NULL, 0, 0);
}

bool context_take_cores(job_context *self, device_lock *lock, bool timed)
{
    lock->on_wait = tell_waiting;
    lock->context = self;
    bool taken = lock_take_cores(lock, self->plan->device, timed, &self->result->message);
    self->rules.deadline_ns = clock_after_s(self->rules.limits.job_s);
    return taken;
}

bool context_take_card(job_context *self, device_lock *lock)
{
    int64_t began_ns = clock_now_ns();
    bool taken = lock_take_card(lock, self->plan->device, &self->result->message);
    self->rules.deadline_ns += clock_now_ns() - began_ns;
    /* Ends the stage "waiting", in which a deadline outside the job stands still too. */
    if (self->plan->device->card)
        context_tell(self, "checking", NULL, 0, 0);
    return taken;
}

recipe_order context_trusted_order(const job_context *self)
{
    return (recipe_order){.target = self->target,
                          .host = self->plan->device,
                          .arch = self->plan->arch,
                          .language = self->plan->language,
                          .trusted = true,
                          .for_profiler = self->plan->mode->is_profiled,
                          .python = self->request->python,
                          .suite = self->plan->suite->name,
                          .sizes = self->request->sizes,
                          .rules = &self->rules,
                          .log = &self->report->build_log,
                          .notes = &self->report->notes};
}

bool context_build(const job_context *self, program *kernel)
{
    recipe_order order = context_trusted_order(self);
    if (self->request->of_baseline)
        return problem_code_baseline(&order, kernel, &self->result->message);
    order.trusted = false;
    order.sources = &self->request->sources;
    order.resources = &self->report->resources;
    order.compiler = &self->report->compiler;
    CLEANUP(solution_free) foreign_solution solution = {0};
    if (self->target->format) {
        if (!solution_prepare(self->target, order.sources, order.language->python, &solution,
                              &self->result->message))
            return false;
        order.solution = &solution;
        order.sources = &solution.files;
    }
    return language_build(&order, kernel, self->result);
}

runner_order context_runner(const job_context *self, const program *built, size_t tensor_bytes,
                            bool timed)
{
    span_method method =
        text_equal(self->request->timing, "events") ? SPAN_BY_EVENTS : SPAN_BY_ACTIVITY;
    return (runner_order){.built = built,
                          .host = self->plan->device,
                          .method = timed ? method : SPAN_NONE,
                          .trusted_as = self->request->of_baseline ? "the baseline" : NULL,
                          .tensor_bytes = tensor_bytes};
}
