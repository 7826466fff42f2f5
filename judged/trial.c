#include "judged/trial.h"

#include <math.h>

#include "common/clock.h"
#include "judged/check.h"

/* A kernel can read faster than the floor by chance, and a time must be positive. */
static const double least_us = 0.01;

/* In a call this long, refilling the caches makes no difference. */
static const double beyond_caches_us = 50e3;

typedef struct {
    const trial_order *order;
    stage memory;
    kj_random secret;
    outcome *result;
} trial;

static bool call(trial *self, session *runner, const stage_area *outputs, double *elapsed_us)
{
    witness witnesses;
    stage_prepare_call(&self->memory, outputs, self->order->evict);
    witness_choose(&witnesses, &self->memory, outputs, &self->secret);
    if (!session_call(runner, &witnesses, elapsed_us, self->result))
        return false;
    int late = witness_find_change(&witnesses);
    return late < 0 || REJECT(self->result, VERDICT_RULE_VIOLATION,
                              "%s was still being written after run_kernel returned: wait for "
                              "every thread and process before returning",
                              self->memory.subject->arguments[late].spec->name);
}

static bool call_submission(trial *self, bool check_in_full, double *elapsed_us)
{
    const stage_area *outputs = &self->memory.outputs;
    double *worst_error = self->order->worst_error;
    if (!call(self, self->order->submission, outputs, elapsed_us) ||
        !check_outputs(&self->memory, outputs, check_in_full, &self->secret, self->result))
        return false;
    if (worst_error && check_in_full)
        *worst_error = fmax(*worst_error, check_worst_error(&self->memory, outputs));
    return true;
}

/* A submission that sweeps the caches would otherwise slow the next calls of the floor and the
 * baseline, and both raise its score. One untimed call each undoes most of that. */
static bool settle_trusted(trial *self, double last_baseline_us)
{
    return session_exercise(self->order->floor, self->result) &&
           (last_baseline_us > beyond_caches_us ||
            session_exercise(self->order->baseline, self->result));
}

static bool call_trusted(trial *self, bool check, double *baseline_us, double *floor_us)
{
    const stage_area *outputs = &self->memory.trusted_outputs;
    outcome *result = self->result;
    if (call(self, self->order->baseline, outputs, baseline_us) &&
        (!check || check_outputs(&self->memory, outputs, false, &self->secret, result)))
        return call(self, self->order->floor, outputs, floor_us);
    if (result->verdict == VERDICT_WRONG_ANSWER || result->verdict == VERDICT_RULE_VIOLATION)
        return REJECT(result, VERDICT_JUDGE_ERROR, "the baseline is wrong on this host: %s",
                      result->message.text);
    return false;
}

static sample_summary less_floor(double *samples, int count, double floor_us)
{
    for (int i = 0; i < count; i++)
        samples[i] = fmax(samples[i] - floor_us, least_us);
    return statistics_summarise(samples, (size_t)count);
}

static void summarise(double *kernel, double *baseline, double *floor, int calls,
                      trial_times *times)
{
    times->calls = calls;
    times->floor = statistics_floor(floor, (size_t)calls, &times->disturbed);
    times->kernel = less_floor(kernel, calls, times->floor);
    times->baseline = less_floor(baseline, calls, times->floor);
}

static bool time_calls(trial *self, trial_times *times)
{
    const trial_order *order = self->order;
    const problem_case *spec = self->memory.subject->spec;
    int warmups = spec->warmups, rounds = warmups + spec->calls;
    AUTO_FREE double *samples = memory_alloc(3 * (size_t)rounds, sizeof *samples);
    double *kernel = samples, *baseline = kernel + rounds, *floor = baseline + rounds;
    int64_t surely_full = warmups + random_below(&self->secret, PROBLEM_MIN_CALLS);
    double fastest_round_s = INFINITY;

    for (int round = 0; round < rounds; round++) {
        order->on_call(order->context, round, rounds);
        int64_t began_ns = clock_now_ns();
        /* The pause gives a full check away afterwards, so one must not rule out another. */
        bool in_full = random_below(&self->secret, spec->calls) == 0 || round == surely_full;
        if (!call_submission(self, in_full, &kernel[round])) {
            errmsg *message = &self->result->message;
            return round > 0 && FAIL(message, "%s (on call %d; those before it passed)",
                                     message->text, round + 1);
        }
        if ((round > 0 && !settle_trusted(self, baseline[round - 1])) ||
            !call_trusted(self, round == 0, &baseline[round], &floor[round]) ||
            !confinement_in_time(order->rules, self->result))
            return false;
        /* The budget is spent at the pace of the fastest round. A few slow calls could otherwise
         * buy a small sample, or end the series when its median looks good. */
        fastest_round_s = fmin(fastest_round_s, (double)(clock_now_ns() - began_ns) / 1e9);
        if (round + 1 >= warmups + PROBLEM_MIN_CALLS &&
            fastest_round_s * (round + 1) > order->rules->limits.timing_s)
            rounds = round + 1;
    }
    summarise(kernel + warmups, baseline + warmups, floor + warmups, rounds - warmups, times);
    return true;
}

static void close_trial(trial *self)
{
    stage_close(&self->memory);
}

bool trial_run(const trial_order *order, instance *subject, trial_times *times, outcome *result)
{
    CLEANUP(close_trial)
    trial self = {.order = order,
                  .secret = random_stream(random_subkey(&subject->key, "checks", 0)),
                  .result = result};
    session *runners[] = {order->submission, order->baseline, order->floor};
    size_t runner_count = order->baseline ? COUNT_OF(runners) : 1;
    stage *memory = &self.memory;
    bool passed = stage_open(memory, subject, order->baseline, &result->message);
    for (size_t i = 0; passed && i < runner_count; i++)
        passed = session_load_case(runners[i], memory,
                                   i == 0 ? &memory->outputs : &memory->trusted_outputs, result);
    double unused_us;
    passed = passed && (order->baseline ? time_calls(&self, times)
                                        : call_submission(&self, true, &unused_us));
    for (size_t i = 0; passed && i < runner_count; i++)
        passed = session_drop_case(runners[i], result);
    return passed;
}
