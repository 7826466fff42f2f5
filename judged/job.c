#include "judged/job.h"

#include <math.h>
#include <sodium.h>
#include <sys/resource.h>

#include "common/clock.h"
#include "judged/build.h"
#include "judged/cores.h"
#include "judged/problem_code.h"
#include "scoring/score.h"

static const double seconds_between_call_reports = 0.2;

typedef struct {
    const job_request *request;
    const problem *target;
    const job_plan *plan;
    const problem_scoring *scoring;
    job_report *report;
    outcome *result;
    confinement rules;

    job_listener *listener;
    const char *case_name;
    int64_t next_call_report_ns;

    buffer library;
    instance *cases; /* those to run, the public ones first */
    size_t case_count, public_count;
    size_t tensor_bytes[2]; /* of the largest public case, and of the largest hidden one */
    session *baseline, *floor;
    bool peaks_are_own; /* the device's, and so worth measuring again */
} job;

static void tell(const job *self, const char *step, size_t done, size_t total)
{
    if (self->listener)
        self->listener(&(job_progress){step, self->case_name, (int)done, (int)total});
}

static void tell_waiting(void *self)
{
    tell(self, "waiting", 0, 0);
}

static void tell_call(void *context, int done, int total)
{
    job *self = context;
    if (done > 0 && clock_now_ns() < self->next_call_report_ns)
        return;
    self->next_call_report_ns = clock_after_s(seconds_between_call_reports);
    tell(self, "timing", (size_t)done, (size_t)total);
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
            (self->request->only_case && !text_equal(spec->name, self->request->only_case)))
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
    return true;
}

static bool build_baseline(job *self, buffer *library)
{
    return problem_code_baseline(self->target, self->plan->device->baseline_file, &self->rules,
                                 library, &self->result->message);
}

static bool build_submission(job *self)
{
    if (self->request->of_baseline)
        return build_baseline(self, &self->library);
    build_order order = {.language = self->plan->language,
                         .sources = &self->request->sources,
                         .entry = "run_kernel",
                         .root = ROOT_COMPILER};
    return build_library(&order, &self->rules, &self->library, &self->report->build_log,
                         self->result);
}

static bool find_peaks(job *self, bool afresh)
{
    const job_request *request = self->request;
    device_peaks given = {0}, own = {0};
    if (!request->peaks_model || text_equal(request->peaks_model, self->report->device_model))
        given = request->peaks;
    self->peaks_are_own = given.gflops == 0 || given.gb_per_s == 0;
    if (self->peaks_are_own && !self->plan->device->peaks(afresh, &own, &self->result->message))
        return false;
    self->report->peaks.gflops = given.gflops > 0 ? given.gflops : own.gflops;
    self->report->peaks.gb_per_s = given.gb_per_s > 0 ? given.gb_per_s : own.gb_per_s;
    return true;
}

/* Left until a case needs them, so that a wrong kernel hears sooner. */
static bool prepare_timing(job *self)
{
    if (self->baseline)
        return true;
    tell(self, "measuring", 0, 0);
    CLEANUP(buffer_free) buffer library = {0};
    session_order baseline = {&library, "the baseline", self->tensor_bytes[0]};
    session_order floor = {NULL, "the empty kernel", self->tensor_bytes[0]};
    return find_peaks(self, false) && build_baseline(self, &library) &&
           session_start(&self->baseline, &baseline, &self->rules, self->result) &&
           session_start(&self->floor, &floor, &self->rules, self->result);
}

static bool run_case(job *self, session *submission, size_t index)
{
    instance *subject = &self->cases[index];
    bool timed = self->plan->ranked && subject->spec->calls > 0;
    self->case_name = subject->spec->hidden ? NULL : subject->spec->name;
    if (!confinement_in_time(&self->rules, self->result) || (timed && !prepare_timing(self)))
        return false;
    tell(self, "checking", index, self->case_count);

    case_report *entry = &self->report->cases[self->report->case_count++];
    *entry = (case_report){.spec = subject->spec,
                           .values = subject->values,
                           .flops = subject->flops,
                           .bytes = subject->bytes};
    trial_order order = {.submission = submission,
                         .baseline = timed ? self->baseline : NULL,
                         .floor = timed ? self->floor : NULL,
                         .rules = &self->rules,
                         .evict = timed && self->scoring->evict,
                         .worst_error = self->request->measures_error ? &entry->worst_error : NULL,
                         .on_call = tell_call,
                         .context = self};
    bool passed = trial_run(&order, subject, &entry->times, self->result);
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

/* Each group gets a sandbox of its own, so nothing is carried into or out of the hidden cases. */
static bool run_group(job *self, bool hidden)
{
    size_t first = hidden ? self->public_count : 0;
    size_t end = hidden ? self->case_count : self->public_count;
    if (first == end)
        return true;
    CLEANUP(session_free_at) session *submission = NULL;
    session_order order = {.library = &self->library,
                           .trusted_as = self->request->of_baseline ? "the baseline" : NULL,
                           .tensor_bytes = self->tensor_bytes[hidden]};
    bool passed = session_start(&submission, &order, &self->rules, self->result);
    for (size_t i = first; passed && i < end; i++)
        passed = run_case(self, submission, i);
    session_append_output(submission,
                          hidden ? &self->report->hidden_output : &self->report->output);
    self->report->failed_in_hidden = hidden && !passed;
    return passed;
}

static case_times times_of(const case_report *entry)
{
    return (case_times){entry->times.kernel.median, entry->times.baseline.median, entry->bound_us};
}

/* Returns a case whose baseline is no slower than its bound, if there is one. */
static const case_report *set_bounds(const job *self, bool *bound_beaten)
{
    const job_report *report = self->report;
    const case_report *impossible = NULL;
    for (size_t i = 0; i < report->case_count; i++) {
        case_report *entry = &report->cases[i];
        if (!entry->timed)
            continue;
        entry->bound_us = score_bound_us(entry->flops, entry->bytes, report->peaks.gflops,
                                         report->peaks.gb_per_s);
        *bound_beaten |= entry->times.kernel.median < entry->bound_us;
        if (self->scoring->point_count == 0 && entry->times.baseline.median <= entry->bound_us)
            impossible = entry;
    }
    return impossible;
}

/* Also after a failure: the cases that passed before it show their scores, and the job has none. */
static bool score_cases(job *self, bool all_passed)
{
    job_report *report = self->report;
    bool bound_beaten = false;
    const case_report *impossible = set_bounds(self, &bound_beaten);
    /* Either may only mean that the peaks were measured on a busy host. */
    if ((impossible || bound_beaten) && all_passed && self->peaks_are_own) {
        if (!find_peaks(self, true))
            return false;
        impossible = set_bounds(self, &bound_beaten);
    }
    double sum = 0, count = 0;
    bool suspect = false;
    for (size_t i = 0; i < report->case_count; i++) {
        case_report *entry = &report->cases[i];
        const problem_scoring *rule = self->scoring;
        if (!entry->timed)
            continue;
        case_times times = times_of(entry);
        if (rule->point_count > 0)
            entry->score =
                score_log_curve(times.kernel_us, rule->times_us, rule->scores, rule->point_count);
        else
            entry->score = impossible ? NAN : score_speed_of_light(times);
        suspect |= score_is_suspect(times);
        sum += entry->score;
        count++;
    }
    if (!all_passed)
        return false;
    if (impossible)
        return FAIL(&self->result->message,
                    "case %s: the baseline took %.1f µs, no more than the bound of %.1f µs, so the "
                    "peaks of %s (%g GFLOP/s, %g GB/s) are too low; correct them in the settings",
                    impossible->spec->name, impossible->times.baseline.median, impossible->bound_us,
                    report->device_model, report->peaks.gflops, report->peaks.gb_per_s);
    report->score = count > 0 ? score_round(sum / count) : NAN;
    report->held = suspect;
    if (suspect)
        text_list_add(&report->notes, "a time is under a third of the hardware bound, so a server "
                                      "keeps this result off the board");
    return true;
}

static bool judge(job *self)
{
    /* A timed job has the device to itself from its first compiler to its last check. */
    AUTO_CLOSE int lock = device_lock(self->plan->device, self->plan->ranked, tell_waiting, self,
                                      &self->result->message);
    if (lock < 0)
        return false;
    self->rules.deadline_ns = clock_after_s(self->rules.limits.job_s);
    tell(self, "building", 0, 0);
    if (!plan_cases(self) || !build_submission(self))
        return false;
    cores_pin_judge();
    bool passed = run_group(self, false) && run_group(self, true);
    cores_unpin_judge();
    session_free(self->baseline);
    session_free(self->floor);
    return score_cases(self, passed);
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
    *report = (job_report){.result = OUTCOME_UNDECIDED,
                           .score = NAN,
                           .problem = self->target->name,
                           .problem_version = self->target->version,
                           .language = plan->language->name,
                           .mode = plan->mode,
                           .suite = plan->suite->name,
                           .device = plan->device->name,
                           .device_model = plan->device->model(),
                           .clock = plan->device->clock,
                           .timing_method = plan->device->timing_method,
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
    if (plan->ranked && cores_plan()->shared)
        text_list_add(&report->notes,
                      "the judge and the kernel shared the only core, so the clock is coarse");
}

void job_run(const job_request *request, const problem *target, const job_plan *plan,
             job_listener *listener, job_report *report)
{
    job self = {.request = request,
                .target = target,
                .plan = plan,
                .scoring = problem_scoring_for(target, plan->device->model()),
                .report = report,
                .result = &report->result,
                .rules = {.limits = request->limits, .unconfined = request->no_sandbox},
                .listener = listener};
    begin_report(&self);
    if (judge(&self))
        report->result = (outcome){.verdict = VERDICT_ACCEPTED};
    buffer_free(&self.library);
    free(self.cases);
}
