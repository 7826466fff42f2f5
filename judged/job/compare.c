/* Two processes of one kernel can differ steadily, through where their memory lies. So the unit of
 * evidence is not a call but a start of both runners, and those are started again and again. */
#include "judged/job/compare.h"

#include <math.h>

#include "common/clock.h"
#include "judged/device/cores.h"
#include "judged/job/compare_round.h"
#include "judged/job/job_steps.h"

typedef struct {
    job sides[2];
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
    if (plan->device->kind->clock == CLOCK_KIND_NONE)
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

static bool fail_in_case(comparison_job *self, int side, size_t index, const outcome *why)
{
    job *culprit = &self->sides[side];
    culprit->report->cases[index].verdict = why->verdict;
    return blame_unless(self, side,
                        REJECT(culprit->result, why->verdict, "case %s, while being timed: %s",
                               culprit->cases[index].spec->name, why->message.text));
}

static bool time_case(comparison_job *self, runner_handle *const runners[2], size_t index,
                      compare_case *entry)
{
    const job *first = &self->sides[0];
    size_t start = self->report->starts;
    compare_round_order order = {.sides = {runners[0], runners[1]},
                                 .floor = self->floor,
                                 .clock = first->plan->device->kind->clock,
                                 .evict = first->scoring->evict,
                                 .swaps_outputs = start % 2,
                                 .budget_s = first->rules.limits.timing_s / RATIO_MIN_COUNT};
    /* In new memory, and so drawn from the beginning. */
    instance subject = first->cases[index];
    subject.key = random_subkey(&subject.key, "start", start);
    subject.draws = 0;
    compare_round_reading reading;
    outcome result = OUTCOME_UNDECIDED;
    if (!compare_round_run(&order, &subject, &reading, &result))
        return fail_in_case(self, reading.culprit, index, &result);
    entry->name = subject.spec->name;
    entry->log_ratios[start] = reading.log_ratio;
    entry->calls += reading.calls;
    for (int side = 0; side < 2; side++)
        entry->times_us[side][start] = reading.time_us[side];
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
    job *first = &self->sides[0];
    CLEANUP(free_runners) runner_handle *runners[2] = {0};
    for (int turn = 0; turn < 2; turn++) {
        int side = (int)(report->starts % 2) ^ turn;
        job *own = &self->sides[side];
        if (!blame_unless(self, side,
                          confinement_in_time(&own->rules, own->result) &&
                              job_start_runner(own, &runners[side], &own->built, NULL, false)))
            return false;
    }
    report->case_count = 0;
    for (size_t i = 0; i < first->public_count; i++) {
        if (!is_compared(first->request, first->cases[i].spec))
            continue;
        first->case_name = first->cases[i].spec->name;
        job_tell(first, "comparing", report->starts, RATIO_MAX_COUNT);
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
    job *first = &self->sides[0];
    compare_report *report = self->report;
    report->cases = memory_alloc(first->public_count, sizeof *report->cases);
    first->is_timed = self->sides[1].is_timed = true;
    bool on_cpu = first->plan->device == device_cpu();
    if (on_cpu)
        cores_pin_judge();
    bool going =
        !on_cpu || blame_unless(self, 0,
                                job_start_runner(first, &self->floor, &(program){.is_empty = true},
                                                 "the empty kernel", false));
    int64_t began_ns = clock_now_ns();
    while (going && wants_another_start(self, began_ns))
        going = start_and_time(self);
    runner_free_at(&self->floor);
    cores_unpin_judge();
}

static void fight(comparison_job *self)
{
    job *sides = self->sides;
    CLEANUP(lock_release) device_lock lock;
    if (!blame_unless(self, 0, job_take_device(&sides[0], &lock, true)))
        return;
    sides[1].rules.deadline_ns = sides[0].rules.deadline_ns;
    /* Both builds come first, since a mistake there is heard of soonest. */
    if (blame_unless(self, 0, job_build(&sides[0], false)) &&
        blame_unless(self, 1, job_build(&sides[1], false)) &&
        blame_unless(self, 0, job_run_cases(&sides[0])) &&
        blame_unless(self, 1, job_run_cases(&sides[1])))
        time_both(self);
}

void compare_run(const job_request requests[2], const problem *target, const job_plan plans[2],
                 job_listener *listener, compare_report *report)
{
    *report = (compare_report){.culprit = -1};
    comparison_job self = {.report = report};
    for (int side = 0; side < 2; side++) {
        job_begin(&self.sides[side], &requests[side], target, &plans[side], listener,
                  &report->sides[side]);
        self.sides[side].is_timed = false;
    }
    report->sides[1].seed = report->sides[0].seed;
    report->sides[1].hidden_seed = report->sides[0].hidden_seed;
    fight(&self);
    for (int side = 0; side < 2; side++) {
        job *own = &self.sides[side];
        if (side != report->culprit && own->cases && own->report->case_count == own->case_count)
            *own->result = (outcome){.verdict = VERDICT_ACCEPTED};
        else if (side != report->culprit)
            *own->result = (outcome){VERDICT_CANCELLED, {"the other file failed first"}};
        job_end(own);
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
