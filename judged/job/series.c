#include "judged/job/series.h"

#include "common/clock.h"
#include "scoring/retiming.h"

/* What a kernel leaks or prints in each call must not add up to a limit on a busy host. */
enum { SERIES_PER_RUNNER = 3 };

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

/* `*spare` takes over from the site's own runner, which the later cases need. */
static bool run_again(series_source from, size_t index, int number, const case_order *order,
                      call_site *site, runner_handle **spare)
{
    const job_context *job = from.job;
    instance again = cases_again(&from.cases->items[index], "again", (uint64_t)number);
    bool passed = true;
    if (number % SERIES_PER_RUNNER == 0) {
        runner_free_at(spare);
        runner_order start =
            context_runner(job, from.kernel, from.cases->tensor_bytes[false], true);
        passed = runner_start(spare, &start, &job->rules, job->result);
        site->runners[TIMED_KERNEL] = *spare;
    }
    if (passed && case_run(order, site, &again))
        return true;
    from.cases->items[index].mismatch = again.mismatch;
    runner_append_output(*spare, &job->report->output);
    return false;
}

/* Keeps the latest series if it is the quickest. Returns whether it was steady. */
static bool take_series(const call_site *site, const case_calls *made, retiming *so_far,
                        case_reading *quickest)
{
    case_reading latest = {0};
    site->clock->summarise(made, &latest);
    bool is_quickest = retiming_add(so_far, latest.kernel_us);
    free(is_quickest ? quickest->samples_us : latest.samples_us);
    if (is_quickest)
        *quickest = latest;
    return retiming_is_steady(so_far, &latest.kernel, latest.floor_us);
}

bool series_time_case(series_source from, size_t index, case_order *order, call_site site,
                      case_reading *quickest)
{
    const job_context *job = from.job;
    instance *subject = &from.cases->items[index];
    baseline_times *control = &from.trusted->times[index];
    order->made = &from.trusted->made[index];
    order->made->dispatch_us = job->plan->language->dispatch_us;
    order->made->collect_us = collect_us(job, subject);

    CLEANUP(runner_free_at) runner_handle *spare = NULL;
    retiming so_far = {0};
    int64_t until_ns =
        clock_after_s(baselines_retime_s(job) / (double)cases_count_timed(from.cases));
    bool is_settled, has_time;
    do {
        int64_t began_ns = clock_now_ns();
        order->steady_us = baselines_steady_us(*control);
        if (!(so_far.count == 0 ? case_run(order, &site, subject)
                                : run_again(from, index, so_far.count, order, &site, &spare)))
            return false;
        bool is_steady = take_series(&site, order->made, &so_far, quickest);
        /* A card's control has run already, and it is the control that is repeated. */
        is_settled = !site.clock->takes_turns ||
                     (baselines_take_control(control, order->made->control_us) && is_steady) ||
                     retiming_has_converged(&so_far);
        has_time = clock_now_ns() + (clock_now_ns() - began_ns) < until_ns;
    } while (!is_settled && has_time);
    quickest->disturbed |= !is_settled && so_far.count > 1;
    return baselines_report(job, from.cases, index, from.trusted, quickest);
}
