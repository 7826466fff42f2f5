/* Two processes of one kernel can differ steadily, through where their memory lies. So the unit of
 * evidence is not a call but a start of both runners, and those are started again and again. */
#include "judged/compare/compare.h"

#include <math.h>

#include "common/clock.h"
#include "judged/compare/round.h"
#include "judged/device/cores.h"
#include "judged/job/kernel.h"

typedef struct {
    job_context sides[2];
    case_list cases[2];
    program kernels[2];
    compare_report *report;
    runner_handle *floor;
} comparison_job;

static bool is_compared(const job_request *request, const problem_case *spec)
{
    return spec->calls > 0 && !spec->hidden &&
           (!request->only_case || text_equal(spec->name, request->only_case));
}

bool compare_check_plan(const job_request *request, const job_plan *plan, errmsg *error)
{
    if (!call_clock(plan->device)->summarise)
        return FAIL(error, "%s%s keeps no time, so it cannot compare; 'kjudge run' checks there",
                    request->device ? "" : "this host has no card for these files, and ",
                    plan->device->name);
    for (size_t i = 0; i < plan->suite->case_count; i++) {
        if (is_compared(request, &plan->suite->cases[i]))
            return true;
    }
    return FAIL(error, "%s %s is not timed, so there is nothing to compare",
                request->only_case ? "the case" : "the suite",
                request->only_case ? request->only_case : plan->suite->name);
}

/* Returns `passed`. */
static bool blame_unless(comparison_job *self, int side, bool passed)
{
    if (!passed)
        self->report->culprit = side;
    return passed;
}

static bool time_case(comparison_job *self, runner_handle *const runners[2], size_t index,
                      compare_case *entry)
{
    const job_context *first = &self->sides[0];
    size_t start = self->report->starts;
    /* In new memory, where each side has outputs that the other never maps. */
    instance subject = cases_again(&self->cases[0].items[index], "start", start);
    CLEANUP(tensors_close) tensor_set memory = {0};
    outcome result = OUTCOME_UNDECIDED;
    bool swapped = start % 2;
    call_site site = cases_site(first, &self->cases[0], true);
    site.memory = &memory;
    site.result = &result;
    site.runners[swapped] = runners[0];
    site.runners[!swapped] = runners[1];
    site.runners[TIMED_FLOOR] = self->floor;
    paired_round rounds[ROUND_MAX_COUNT] = {0};
    int count = round_run_all(&site, &subject, swapped,
                              first->rules.limits.timing_s / RATIO_MIN_COUNT, rounds);
    if (count == 0) {
        int side = site.runners[site.last] == runners[1];
        self->sides[side].report->cases[index].verdict = result.verdict;
        return blame_unless(self, side,
                            REJECT(self->sides[side].result, result.verdict,
                                   "case %s, while being timed: %s", subject.spec->name,
                                   result.message.text));
    }
    double time_us[2];
    entry->name = subject.spec->name;
    entry->log_ratios[start] =
        paired_log_ratio(first->plan->device->kind->clock, rounds, count, time_us);
    entry->calls += count;
    for (int side = 0; side < 2; side++)
        entry->times_us[side][start] = time_us[side];
    return true;
}

static void free_runners(runner_handle *(*runners)[2])
{
    runner_free((*runners)[0]);
    runner_free((*runners)[1]);
}

static bool start_and_time(comparison_job *self)
{
    compare_report *report = self->report;
    const job_context *first = &self->sides[0];
    const case_list *cases = &self->cases[0];
    CLEANUP(free_runners) runner_handle *runners[2] = {0};
    for (int turn = 0; turn < 2; turn++) {
        int side = (int)(report->starts % 2) ^ turn;
        const job_context *own = &self->sides[side];
        runner_order order =
            context_runner(own, &self->kernels[side], cases->tensor_bytes[false], true);
        if (!blame_unless(self, side,
                          confinement_in_time(&own->rules, own->result) &&
                              runner_start(&runners[side], &order, &own->rules, own->result)))
            return false;
    }
    report->case_count = 0;
    for (size_t i = 0; i < cases->public_count; i++) {
        if (!is_compared(first->request, cases->items[i].spec))
            continue;
        context_tell(first, "comparing", cases->items[i].spec->name, report->starts,
                     RATIO_MAX_COUNT);
        if (!time_case(self, runners, i, &report->cases[report->case_count++]))
            return false;
    }
    for (size_t i = 0; i < report->case_count; i++)
        report->log_ratios[report->starts] +=
            report->cases[i].log_ratios[report->starts] / (double)report->case_count;
    report->starts++;
    return true;
}

static bool wants_another_start(const comparison_job *self, int64_t began_ns)
{
    const compare_report *report = self->report;
    const job_limits *limits = &self->sides[0].rules.limits;
    double taken_s = (double)(clock_now_ns() - began_ns) / 1e9;
    double budget_s = fmin(limits->timing_s * (double)report->case_count, limits->job_s / 3);
    return report->starts < RATIO_MIN_COUNT ||
           (taken_s < budget_s && !ratio_has_enough(report->log_ratios, report->starts));
}

static void time_both(comparison_job *self)
{
    const job_context *first = &self->sides[0];
    self->report->cases = memory_alloc(self->cases[0].public_count, sizeof *self->report->cases);
    if (first->plan->device->cores)
        cores_pin_judge();
    runner_order floor = context_runner(first, &(program){.is_empty = true},
                                        self->cases[0].tensor_bytes[false], true);
    floor.trusted_as = "the empty kernel";
    bool going =
        call_clock(first->plan->device)->has_span ||
        blame_unless(self, 0, runner_start(&self->floor, &floor, &first->rules, first->result));
    int64_t began_ns = clock_now_ns();
    while (going && wants_another_start(self, began_ns))
        going = start_and_time(self);
    runner_free_at(&self->floor);
    cores_unpin_judge();
}

static bool build(comparison_job *self, int side)
{
    return blame_unless(self, side,
                        cases_plan(&self->sides[side], &self->cases[side]) &&
                            context_build(&self->sides[side], &self->kernels[side]));
}

static bool check(comparison_job *self, int side)
{
    return blame_unless(self, side,
                        cases_complete(&self->sides[side], &self->cases[side]) &&
                            kernel_run_cases(&self->sides[side], &self->kernels[side],
                                             &self->cases[side], NULL, NULL));
}

/* Both builds come first, since a mistake there is heard of soonest. */
static void check_and_time(comparison_job *self)
{
    job_context *sides = self->sides;
    CLEANUP(lock_release) device_lock lock = LOCK_NONE;
    if (!blame_unless(self, 0, context_take_cores(&sides[0], &lock, true)))
        return;
    sides[1].rules.deadline_ns = sides[0].rules.deadline_ns;
    if (!build(self, 0) || !build(self, 1) ||
        !blame_unless(self, 0, context_take_card(&sides[0], &lock)))
        return;
    sides[1].rules.deadline_ns = sides[0].rules.deadline_ns;
    if (check(self, 0) && check(self, 1))
        time_both(self);
}

void compare_run(const job_request requests[2], const problem *target, const job_plan plans[2],
                 job_listener *listener, compare_report *report)
{
    *report = (compare_report){.culprit = -1};
    comparison_job self = {.report = report};
    for (int side = 0; side < 2; side++)
        self.sides[side] =
            context_begin(&requests[side], target, &plans[side], listener, &report->sides[side]);
    report->sides[1].seed = report->sides[0].seed;
    report->sides[1].hidden_seed = report->sides[0].hidden_seed;
    check_and_time(&self);
    for (int side = 0; side < 2; side++) {
        job_report *own = &report->sides[side];
        if (side != report->culprit && own->cases && own->case_count == self.cases[side].count)
            own->result = (outcome){.verdict = VERDICT_ACCEPTED};
        else if (side != report->culprit)
            own->result = (outcome){VERDICT_CANCELLED, {"the other file failed first"}};
        cases_free(&self.cases[side]);
        program_free(&self.kernels[side]);
    }
}

verdict compare_verdict(const compare_report *report)
{
    return report->culprit < 0 ? VERDICT_ACCEPTED : report->sides[report->culprit].result.verdict;
}

void compare_free(compare_report *report)
{
    report_free(&report->sides[0]);
    report_free(&report->sides[1]);
    free(report->cases);
}
