#include "judged/job/series.h"

#include <math.h>
#include <unistd.h>

#include "common/clock.h"
#include "scoring/retiming.h"

/* How much repeated series may use up: of each limit in the runner that serves all cases, and of
 * what loading left of it in a spare one, which serves nothing else. */
static const double own_share = 0.05, spare_share = 0.5;

typedef struct {
    series_source from;
    size_t index;
    call_site site;
    runner_handle *spare;        /* NULL, or in the place of the site's own runner */
    double spare_left;           /* of its share */
    sandbox_usage before_series; /* of the one that is in use */
    retiming kernel, floor;
    case_calls quickest; /* each program's own quickest series */
} case_series;

series_budget series_new_budget(const job_context *job, const case_list *cases)
{
    return (series_budget){baselines_retime_s(job), cases_count_timed(cases), own_share};
}

static void case_series_free(case_series *self)
{
    runner_free(self->spare);
    summary_free_calls(&self->quickest);
}

/* Python may return its outputs. Copying them reads and writes each byte, at no less than two
 * thirds of the card's peak. */
static double collect_us(const job_context *job, const instance *subject)
{
    double bytes = 0;
    for (int i = 0; job->plan->language->python && i < subject->argument_count; i++)
        bytes += subject->arguments[i].spec->role == ROLE_OUTPUT
                     ? (double)subject->arguments[i].bytes
                     : 0;
    return 3 * bytes / (job->report->peaks.gb_per_s * 1e3);
}

/* The greatest share of any limit that a runner has used up since `then`. */
static double growth(sandbox_usage then, sandbox_usage now, const job_limits *limits)
{
#define SHARE(field, limit) (((double)now.field - (double)then.field) / (limit))
    return fmax(fmax(SHARE(memory_bytes, limits->memory_bytes), SHARE(threads, limits->threads)),
                fmax(SHARE(output_bytes, limits->output_bytes),
                     SHARE(blocks, limits->disk_bytes / getpagesize())));
#undef SHARE
}

/* What a kernel leaks or prints in each call must not add up to a limit just because the host is
 * busy. The next series is expected to use as much as the last. */
static bool renew_runner(case_series *self)
{
    const job_context *job = self->from.job;
    sandbox_usage now = sandbox_usage_of(self->site.runners[TIMED_KERNEL]->box);
    double expected = growth(self->before_series, now, &job->rules.limits);
    double *left = self->spare ? &self->spare_left : &self->from.budget->limit_share;
    self->before_series = now;
    if (expected <= *left) {
        *left -= expected;
        return true;
    }
    runner_free_at(&self->spare);
    runner_order order =
        context_runner(job, self->from.kernel, self->from.cases->tensor_bytes[false], true);
    if (!runner_start(&self->spare, &order, &job->rules, job->result))
        return false;
    self->site.runners[TIMED_KERNEL] = self->spare;
    self->before_series = sandbox_usage_of(self->spare->box);
    double loaded = growth((sandbox_usage){0}, self->before_series, &job->rules.limits);
    self->spare_left = spare_share * (1 - loaded) - expected;
    return true;
}

static bool run_series(case_series *self, const case_order *order)
{
    instance *subject = &self->from.cases->items[self->index];
    if (self->kernel.count == 0)
        return case_run(order, &self->site, subject);
    instance again = cases_again(subject, "again", (uint64_t)self->kernel.count);
    if (renew_runner(self) && case_run(order, &self->site, &again))
        return true;
    subject->mismatch = again.mismatch;
    runner_append_output(self->spare, &self->from.job->report->output);
    return false;
}

/* Returns whether the series was steady. The floor is chosen apart from the kernel, since the least
 * difference would be that of a series whose floor was held up. */
static bool keep_quickest(case_series *self, case_calls *made)
{
    sample_summary kernel = summary_outside(made, TIMED_KERNEL);
    if (retiming_add(&self->kernel, kernel.low))
        summary_move_calls(&self->quickest, made, TIMED_KERNEL);
    if (retiming_add(&self->floor, summary_outside(made, TIMED_FLOOR).low))
        summary_move_calls(&self->quickest, made, TIMED_FLOOR);
    return retiming_is_steady(&self->kernel, &kernel);
}

/* Or a case whose series takes seconds would be timed once under any load. */
static bool is_worth_overtime(const case_series *self, double series_s)
{
    const job_limits *limits = &self->from.job->rules.limits;
    return limits->retime_s > 0 &&
           series_s * (double)cases_count_timed(self->from.cases) < limits->job_s / 20 &&
           baselines_are_far_off(self->from.trusted->times[self->index], self->kernel.count);
}

static bool time_until_settled(case_series *self, case_order *order, case_reading *reading)
{
    baseline_times *control = &self->from.trusted->times[self->index];
    series_budget *budget = self->from.budget;
    double share_s = budget->seconds / (double)budget->cases--, spent_s = 0;
    self->before_series = sandbox_usage_of(self->site.runners[TIMED_KERNEL]->box);
    bool is_settled, has_time;
    do {
        int64_t began_ns = clock_now_ns();
        order->steady_us = baselines_enough_us(*control, self->kernel.count);
        if (!run_series(self, order))
            return false;
        baselines_note_control(control, order->made->control_us);
        is_settled =
            (keep_quickest(self, order->made) && order->made->control_us <= order->steady_us) ||
            retiming_has_converged(&self->kernel);
        double series_s = (double)(clock_now_ns() - began_ns) / 1e9;
        spent_s += series_s;
        has_time = spent_s + series_s < share_s || is_worth_overtime(self, series_s);
    } while (!is_settled && has_time);
    budget->seconds -= fmin(spent_s, share_s);
    self->site.clock->summarise(&self->quickest, reading);
    reading->disturbed |= !is_settled && self->kernel.count > 1;
    return true;
}

bool series_time_case(series_source from, size_t index, case_order *order, call_site site,
                      case_reading *reading)
{
    CLEANUP(case_series_free) case_series self = {.from = from, .index = index, .site = site};
    order->made = &from.trusted->made[index];
    if (site.clock->takes_turns) {
        if (!time_until_settled(&self, order, reading))
            return false;
    } else {
        /* A card's control has run already, and it is the control that is repeated. */
        order->made->dispatch_us = from.job->plan->language->dispatch_us;
        order->made->collect_us = collect_us(from.job, &from.cases->items[index]);
        if (!run_series(&self, order))
            return false;
        site.clock->summarise(order->made, reading);
    }
    return baselines_report(from.job, from.cases, index, from.trusted, reading);
}
