#include "judged/job/profile.h"

#include <math.h>

#include "common/clock.h"
#include "judged/build/profiler.h"
#include "judged/measure/call.h"

enum { MAX_RAW_BYTES = 16 << 20, MAX_SUMMARY_BYTES = 16 << 20 };

/* On `cpu` a profiler samples, and so needs many calls. A card's replays one as often as it must.
 */
static const double sampling_s = 1.5;

/* Some profilers take minutes over their report. */
static const double reporting_s = 600;

bool profile_is_possible(job *self)
{
    CLEANUP(program_free) program unused = {0};
    return profiler_prepare(self->plan->profiler, &unused, &self->result->message);
}

/* The outputs are not checked: the case has passed, and a profile earns nothing. */
static bool make_calls(job *self, runner_handle *runner)
{
    CLEANUP(tensors_close) tensor_set memory = {0};
    call_site site = {.clock = self->plan->device->kind->clock,
                      .evict = self->scoring->evict,
                      .result = self->result,
                      .memory = &memory};
    const shared_memory *outputs = &memory.outputs;
    instance subject = self->cases[0];
    subject.draws = 0;
    if (!call_open(&site, &subject, false) ||
        !runner_load_case(runner, &memory, outputs, self->result) ||
        !call_let_compile(&site, runner, outputs) || !runner_mark(runner, self->result))
        return false;
    int64_t until_ns = clock_after_s(self->plan->device->card ? 0 : sampling_s);
    do {
        call_reading unused;
        call_draw(&site);
        if (!call_make(&site, runner, outputs, &unused))
            return false;
    } while (clock_now_ns() < until_ns);
    return runner_drop_case(runner, self->result);
}

static bool collect(job *self, runner_handle *runner)
{
    const profiler *tool = self->plan->profiler;
    profile_report *profile = &self->report->profile;
    errmsg why;
    if (!runner_take_file(runner, PROFILER_SUMMARY_FILE, MAX_SUMMARY_BYTES, &profile->summary,
                          &why) ||
        profile->summary.size == 0)
        return FAIL(&self->result->message, "it recorded nothing; see what was printed");
    profile->tool = tool->name;
    profile->file_name =
        text_format("%s-%s.%s", self->target->name, self->cases[0].spec->name, tool->raw_suffix);
    if (!runner_take_file(runner, PROFILER_RAW_FILE, MAX_RAW_BYTES, &profile->raw, &why)) {
        buffer_free(&profile->raw);
        text_list_add(&self->report->notes,
                      "the raw report is missing or over the limit of %d MB, so there is only the "
                      "summary",
                      MAX_RAW_BYTES >> 20);
    }
    return true;
}

bool profile_take(job *self)
{
    const profiler *tool = self->plan->profiler;
    job_limits *limits = &self->rules.limits;
    limits->call_s = fmax(limits->call_s, limits->compile_s);
    job_tell(self, "profiling", 0, 0);
    CLEANUP(runner_free_at) runner_handle *runner = NULL;
    if (profiler_prepare(tool, &self->built, &self->result->message) &&
        job_start_runner(self, &runner, &self->built, NULL, false) && make_calls(self, runner) &&
        runner_finish(runner, reporting_s, self->result) && collect(self, runner))
        return true;
    buffer_free(&self->report->output);
    runner_append_output(runner, &self->report->output);
    return FAIL(&self->result->message, "the case passed, but under %s: %s", tool->name,
                self->result->message.text);
}
