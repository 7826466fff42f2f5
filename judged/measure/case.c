#include "judged/measure/case.h"

#include <math.h>

#include "common/clock.h"
#include "judged/measure/call.h"
#include "judged/measure/check.h"

/* In a call this long, refilling the caches makes no difference. */
static const double beyond_caches_us = 50e3;

typedef struct {
    const case_order *order;
    call_site site;
    outcome *result;
} case_state;

static bool call(case_state *self, runner_handle *runner, const shared_memory *outputs,
                 call_reading *reading)
{
    call_site *site = &self->site;
    /* A card's copies take as long whatever they hold. */
    if (runner == self->order->floor && site->clock == CLOCK_KIND_DEVICE)
        return runner_call_on_card(runner, site->evict, reading, &site->span, self->result);
    call_draw(site);
    return call_make(site, runner, outputs, reading);
}

static bool call_submission(case_state *self, bool check_in_full, call_reading *reading)
{
    const case_order *order = self->order;
    const tensor_set *memory = self->site.memory;
    if (!call(self, order->submission, &memory->outputs, reading) ||
        !call_check(&self->site, order->submission, &memory->outputs, check_in_full))
        return false;
    if (order->worst_error && check_in_full)
        *order->worst_error =
            fmax(*order->worst_error, check_worst_error(memory, &memory->outputs));
    return !order->baseline || call_has_possible_span(&self->site, reading);
}

/* A submission that sweeps the caches would otherwise slow the next calls of the floor and the
 * baseline, and both raise its score. One untimed call each undoes most of that. */
static bool settle_trusted(case_state *self, const round_reading *rounds, int count)
{
    /* A call or two may be long for having been held up, which must not switch this off. */
    bool is_long = count > 2;
    for (int i = 0; is_long && i < count; i++)
        is_long = rounds[i].baseline.outside_us > beyond_caches_us;
    return self->order->clock != CLOCK_KIND_OUTSIDE ||
           (runner_call_untimed(self->order->floor, self->result) &&
            (is_long || runner_call_untimed(self->order->baseline, self->result)));
}

static bool call_trusted(case_state *self, bool check, round_reading *round)
{
    const shared_memory *outputs = &self->site.memory->trusted_outputs;
    outcome *result = self->result;
    if (call(self, self->order->baseline, outputs, &round->baseline) &&
        (!check || call_check(&self->site, self->order->baseline, outputs, false)) &&
        call_has_possible_span(&self->site, &round->baseline))
        return call(self, self->order->floor, outputs, &round->floor);
    if (result->verdict == VERDICT_WRONG_ANSWER || result->verdict == VERDICT_RULE_VIOLATION)
        return REJECT(result, VERDICT_JUDGE_ERROR, "the baseline is wrong on this host: %s",
                      result->message.text);
    return false;
}

static bool time_calls(case_state *self, case_reading *times)
{
    const case_order *order = self->order;
    const problem_case *spec = self->site.memory->subject->spec;
    /* An accelerator's first call loads code, and the baseline's does. */
    int warmups = spec->warmups == 0 && order->clock == CLOCK_KIND_DEVICE ? 1 : spec->warmups;
    int rounds = warmups + spec->calls;
    AUTO_FREE round_reading *readings = memory_alloc((size_t)rounds, sizeof *readings);
    int64_t surely_full = warmups + random_below(&self->site.secret, PROBLEM_MIN_CALLS);
    double fastest_round_s = INFINITY;

    /* A card's clock or flush that never works must fail under trusted code, or the kernel would
     * get the blame. */
    if (order->clock == CLOCK_KIND_DEVICE && !call_trusted(self, false, readings))
        return false;
    for (int round = 0; round < rounds; round++) {
        order->on_call(order->context, round, rounds);
        int64_t began_ns = clock_now_ns();
        /* The pause gives a full check away afterwards, so one must not rule out another. */
        bool in_full = random_below(&self->site.secret, spec->calls) == 0 || round == surely_full;
        if (!call_submission(self, in_full, &readings[round].kernel)) {
            errmsg *message = &self->result->message;
            return round > 0 && FAIL(message, "%s (on call %d; those before it passed)",
                                     message->text, round + 1);
        }
        if (round >= warmups)
            reading_add_launches(&times->launches, &self->site.span);
        if ((round > 0 && !settle_trusted(self, readings, round)) ||
            !call_trusted(self, round == 0, &readings[round]) ||
            !confinement_in_time(order->rules, self->result))
            return false;
        /* The budget is spent at the pace of the fastest round. A few slow calls could otherwise
         * buy a small sample, or end the series when its median looks good. */
        fastest_round_s = fmin(fastest_round_s, (double)(clock_now_ns() - began_ns) / 1e9);
        if (round + 1 >= warmups + PROBLEM_MIN_CALLS &&
            fastest_round_s * (round + 1) > order->rules->limits.timing_s)
            rounds = round + 1;
    }
    reading_summarise(order->clock, readings + warmups, rounds - warmups, times);
    return true;
}

bool case_run(const case_order *order, instance *subject, case_reading *times, outcome *result)
{
    tensor_set *memory = order->memory;
    case_state self = {
        .order = order,
        .site = {.clock = order->clock, .evict = order->evict, .result = result, .memory = memory},
        .result = result};
    runner_handle *runners[] = {order->submission, order->baseline, order->floor};
    size_t runner_count = order->baseline ? COUNT_OF(runners) : 1;
    bool passed = call_open(&self.site, subject, order->baseline);
    for (size_t i = 0; passed && i < runner_count; i++)
        passed = runner_load_case(runners[i], memory,
                                  i == 0 ? &memory->outputs : &memory->trusted_outputs, result);
    call_reading unused;
    passed = passed && call_let_compile(&self.site, order->submission, &memory->outputs) &&
             (order->baseline ? time_calls(&self, times) : call_submission(&self, true, &unused));
    for (size_t i = 0; passed && i < runner_count; i++)
        passed = runner_drop_case(runners[i], result);
    return passed;
}
