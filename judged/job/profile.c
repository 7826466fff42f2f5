/* Profile mode: one case is checked, and then called once more under the device's profiler. */
#include <math.h>

#include "common/clock.h"
#include "judged/job/test.h"

enum { MAX_RAW_BYTES = 16 << 20, MAX_SUMMARY_BYTES = 16 << 20 };

/* Some profilers take minutes over their report. */
static const double reporting_s = 600;

/* By default the first public case that is timed, or else the first of all, which is public. */
static bool complete_plan(job_plan *plan, errmsg *error)
{
    const problem_suite *suite = plan->suite;
    for (size_t i = 0; !plan->only_case && i < suite->case_count; i++) {
        if (suite->cases[i].calls > 0)
            plan->only_case = suite->cases[i].name;
    }
    if (!plan->only_case && suite->case_count > 0)
        plan->only_case = suite->cases[0].name;
    return plan->device->kind->profiler ||
           FAIL(error, "%s has no profiler: profile mode needs the device that is to be scored",
                plan->device->kind->name);
}

/* The outputs are not checked: the case has passed, and a profile earns nothing. */
static bool make_calls(const job_context *self, case_list *cases, runner_handle *runner)
{
    call_site site = cases_site(self, cases, true);
    site.runners[TIMED_KERNEL] = runner;
    cases->items->draws = 0;
    if (!call_open(&site, cases->items) || !runner_mark(runner, self->result))
        return false;
    int64_t until_ns = clock_after_s(self->plan->device->kind->profiler->sampling_s);
    do {
        call_draw(&site);
        if (!call_make(&site, TIMED_KERNEL, &(call_reading){0}))
            return false;
    } while (clock_now_ns() < until_ns);
    return call_close(&site);
}

static bool collect(const job_context *self, runner_handle *runner)
{
    const profiler *tool = self->plan->device->kind->profiler;
    profile_report *profile = &self->report->profile;
    errmsg why;
    if (!sandbox_take_file(runner->box, PROFILER_SUMMARY_FILE, MAX_SUMMARY_BYTES, &profile->summary,
                           &why) ||
        profile->summary.size == 0)
        return FAIL(&self->result->message, "it recorded nothing; see what was printed");
    profile->tool = tool->name;
    profile->file_name =
        text_format("%s-%s.%s", self->target->name, self->plan->only_case, tool->raw_suffix);
    if (!sandbox_take_file(runner->box, PROFILER_RAW_FILE, MAX_RAW_BYTES, &profile->raw, &why)) {
        buffer_free(&profile->raw);
        text_list_add(&self->report->notes,
                      "the raw report is missing or over the limit of %d MB, so there is only the "
                      "summary",
                      MAX_RAW_BYTES >> 20);
    }
    return true;
}

static bool run(job_context *self)
{
    const profiler *tool = self->plan->device->kind->profiler;
    CLEANUP(lock_release) device_lock lock = LOCK_NONE;
    CLEANUP(cases_free) case_list cases = {0};
    CLEANUP(program_free) program kernel = {0}, around = {0};
    if (!profiler_prepare(tool, &around.wrapper, &around.view, &self->result->message) ||
        !test_build_and_check(self, true, &lock, &cases, &kernel))
        return false;
    text_list_add_all(&kernel.wrapper, &around.wrapper);
    sandbox_view_merge(&kernel.view, &around.view);
    job_limits *limits = &self->rules.limits;
    limits->call_s = fmax(limits->call_s, limits->compile_s);
    context_tell(self, "profiling", self->plan->only_case, 0, 0);
    runner_order order = context_runner(self, &kernel, cases.tensor_bytes[false], false);
    CLEANUP(runner_free_at) runner_handle *runner = NULL;
    if (runner_start(&runner, &order, &self->rules, self->result) &&
        make_calls(self, &cases, runner) && runner_finish(runner, reporting_s, self->result) &&
        collect(self, runner))
        return true;
    buffer_free(&self->report->output);
    runner_append_output(runner, &self->report->output);
    return FAIL(&self->result->message, "the case passed, but under %s: %s", tool->name,
                self->result->message.text);
}

const job_mode mode_profile = {
    .name = "profile", .is_profiled = true, .complete_plan = complete_plan, .run = run};
