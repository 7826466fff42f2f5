#include "judged/job/baselines.h"

#include "judged/build/problem_code.h"
#include "judged/measure/peaks.h"

bool baselines_find_peaks(job *self, bool afresh)
{
    const job_request *request = self->request;
    device_peaks given = {0}, own = {0};
    if (!request->peaks_model || text_equal(request->peaks_model, self->report->device_model))
        given = request->peaks;
    self->peaks_are_own = given.gflops == 0 || given.gb_per_s == 0;
    recipe_order order = job_trusted_order(self);
    if (self->peaks_are_own && !peaks_find(&order, afresh, &own, &self->result->message))
        return false;
    self->report->peaks.gflops = given.gflops > 0 ? given.gflops : own.gflops;
    self->report->peaks.gb_per_s = given.gb_per_s > 0 ? given.gb_per_s : own.gb_per_s;
    return true;
}

static bool build_trusted(job *self, outcome *result)
{
    if (self->has_built_trusted)
        return true;
    recipe_order order = job_trusted_order(self);
    /* On `cpu` a language's dispatch is part of the call. On a card it is the empty round's. */
    CLEANUP(program_free) program baseline = {0}, empty = {.is_empty = true};
    if (!problem_code_baseline(&order, &baseline, &result->message) ||
        (order.host->card && !recipe_follow(&order, &empty, result)))
        return false;
    self->built_baseline = baseline;
    self->built_floor = empty;
    baseline = empty = (program){0};
    return self->has_built_trusted = true;
}

void baselines_launch(job *self)
{
    if (self->plan->device->card && build_trusted(self, &OUTCOME_UNDECIDED)) {
        self->baseline = job_launch_early(self, &self->built_baseline, "the baseline", false);
        self->floor = job_launch_early(self, &self->built_floor, "the empty kernel", false);
    }
}

/* The peaks come last, when no runner is still starting. */
bool baselines_prepare(job *self)
{
    if (self->is_ready_to_time)
        return true;
    job_tell(self, "measuring", 0, 0);
    return self->is_ready_to_time = build_trusted(self, self->result) &&
                                    job_start_runner(self, &self->baseline, &self->built_baseline,
                                                     "the baseline", false) &&
                                    job_start_runner(self, &self->floor, &self->built_floor,
                                                     "the empty kernel", false) &&
                                    baselines_find_peaks(self, false);
}

void baselines_end(job *self)
{
    runner_free_at(&self->baseline);
    runner_free_at(&self->floor);
    self->is_ready_to_time = false;
}
