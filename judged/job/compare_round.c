#include "judged/job/compare_round.h"

#include <math.h>

#include "common/clock.h"
#include "judged/measure/call.h"

/* A round is a call of each side, and a pair is a round in each order. */
enum { MAX_PAIRS = 4, MAX_ROUNDS = 2 * MAX_PAIRS };

typedef struct {
    const compare_round_order *order;
    call_site site;
    compare_round_reading *reading;
} round_state;

/* Each side has an area that the other never maps. */
static const shared_memory *outputs_of(const round_state *self, int side)
{
    const tensor_set *memory = self->site.memory;
    return side == self->order->swaps_outputs ? &memory->outputs : &memory->trusted_outputs;
}

/* The checks come after both calls, so that those are as close in time as can be. */
static bool play_round(round_state *self, int first, paired_round *round)
{
    const compare_round_order *order = self->order;
    call_site *site = &self->site;
    call_draw(site);
    for (int turn = 0; turn < 2; turn++) {
        int side = self->reading->culprit = first ^ turn;
        if (!call_make(site, order->sides[side], outputs_of(self, side), &round->sides[side]))
            return false;
    }
    for (int turn = 0; turn < 2; turn++) {
        int side = self->reading->culprit = first ^ turn;
        if (!call_check(site, order->sides[side], outputs_of(self, side), false) ||
            !call_has_possible_span(site, &round->sides[side]))
            return false;
    }
    return !order->floor || call_make(site, order->floor, outputs_of(self, first), &round->floor);
}

static bool play(round_state *self)
{
    paired_round warm_up = {0}, rounds[MAX_ROUNDS] = {0};
    kj_random *secret = &self->site.secret;
    int64_t until_ns = clock_after_s(self->order->budget_s);
    if (!play_round(self, (int)random_below(secret, 2), &warm_up))
        return false;
    int count = 0;
    do {
        int first = (int)random_below(secret, 2);
        if (!play_round(self, first, &rounds[count + first]) ||
            !play_round(self, !first, &rounds[count + !first]))
            return false;
        count += 2;
    } while (count < MAX_ROUNDS && clock_now_ns() < until_ns);
    self->reading->calls = count;
    self->reading->log_ratio =
        reading_log_ratio(self->order->clock, rounds, count, self->reading->time_us);
    return true;
}

bool compare_round_run(const compare_round_order *order, instance *subject,
                       compare_round_reading *reading, outcome *result)
{
    *reading = (compare_round_reading){0};
    CLEANUP(tensors_close) tensor_set memory = {0};
    round_state self = {
        order,
        {.clock = order->clock, .evict = order->evict, .result = result, .memory = &memory},
        reading};
    bool passed = call_open(&self.site, subject, true);
    for (int turn = 0; passed && turn < 2; turn++) {
        int side = reading->culprit = order->swaps_outputs ^ turn;
        passed = runner_load_case(order->sides[side], &memory, outputs_of(&self, side), result) &&
                 call_let_compile(&self.site, order->sides[side], outputs_of(&self, side));
    }
    passed = passed &&
             (!order->floor || runner_load_case(order->floor, &memory, &memory.outputs, result)) &&
             play(&self) && (!order->floor || runner_drop_case(order->floor, result));
    for (int side = 0; passed && side < 2; side++) {
        reading->culprit = side;
        passed = runner_drop_case(order->sides[side], result);
    }
    return passed;
}
