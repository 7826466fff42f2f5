#include "judged/measure/case.h"

#include <assert.h>
#include <math.h>
#include <unistd.h>

#include "common/clock.h"
#include "judged/device/throttle.h"
#include "judged/measure/check.h"

/* In a call this long, refilling the caches makes no difference. */
static const double beyond_caches_us = 50e3;

typedef struct {
    call_reading of[TIMED_COUNT];
} round_reading;

static bool call_and_count(const case_order *order, call_site *site, bool is_first,
                           call_reading *reading)
{
    runner_usage *page = runner_usage_of(site->runners[TIMED_KERNEL]);
    if (!page)
        return call_make(site, TIMED_KERNEL, reading);
    page->lists_operators = is_first && order->usage;
    page->own_kernels = 0;
    if (!call_make(site, TIMED_KERNEL, reading))
        return false;
    runner_usage seen = *page;
    page->lists_operators = false;
    if (order->usage)
        usage_add(order->usage, &seen);
    return !order->requires_kernel || usage_require_kernel(&seen, site->result);
}

static bool call_kernel(const case_order *order, call_site *site, bool is_first, bool check_in_full,
                        call_reading *reading)
{
    call_draw(site);
    if (!call_and_count(order, site, is_first, reading) ||
        !call_check(site, TIMED_KERNEL, check_in_full))
        return false;
    if (order->worst_error && check_in_full && site->memory->subject->plugin)
        *order->worst_error =
            fmax(*order->worst_error, check_worst_error(site->memory, &site->memory->outputs));
    return !order->made || call_has_possible_span(site, reading);
}

/* Beside a kernel the baseline is only a control, for which every other round is enough. */
static bool has_baseline(const call_site *site, int round)
{
    return site->runners[TIMED_BASELINE] && (!site->runners[TIMED_KERNEL] || round % 2 == 0);
}

/* A submission that sweeps the caches would otherwise slow the next call of the floor, which raises
 * its score, and that of the baseline, which makes the host seem busy. One untimed call each undoes
 * most of that. */
static bool refill_caches(call_site *site, const round_reading *rounds, int round)
{
    /* A call or two may be long for having been held up, which must not switch this off. */
    bool is_long = round > 4;
    for (int i = 0; is_long && i < round; i++)
        is_long =
            !has_baseline(site, i) || rounds[i].of[TIMED_BASELINE].outside_us > beyond_caches_us;
    return runner_call_untimed(site->runners[TIMED_FLOOR], site->result) &&
           (is_long || !has_baseline(site, round) ||
            runner_call_untimed(site->runners[TIMED_BASELINE], site->result));
}

static bool call_baseline(call_site *site, bool check, call_reading *reading)
{
    outcome *result = site->result;
    call_draw(site);
    if (call_make(site, TIMED_BASELINE, reading) &&
        (!check || call_check(site, TIMED_BASELINE, false)) &&
        call_has_possible_span(site, reading))
        return true;
    if (result->verdict == VERDICT_RULE_VIOLATION && site->clock->has_span && reading->span_us == 0)
        return REJECT(
            result, VERDICT_JUDGE_ERROR,
            "the card kept no record of the baseline's launches: end any other profiler on "
            "it, or set the device's \"timing\" to \"events\"");
    if (result->verdict == VERDICT_WRONG_ANSWER || result->verdict == VERDICT_RULE_VIOLATION)
        return REJECT(result, VERDICT_JUDGE_ERROR, "the baseline is wrong on this host: %s",
                      result->message.text);
    return false;
}

static bool call_floor(call_site *site, call_reading *reading)
{
    /* A card's copies take as long whatever they hold. */
    if (site->clock->has_span && !site->is_on_card)
        return site->clock->call(site, TIMED_FLOOR, reading);
    call_draw(site);
    return call_make(site, TIMED_FLOOR, reading);
}

static bool call_round(const case_order *order, call_site *site, bool check_in_full,
                       round_reading *rounds, int round)
{
    runner_handle *const *runners = site->runners;
    call_reading *readings = rounds[round].of;
    if (runners[TIMED_KERNEL] &&
        !call_kernel(order, site, round == 0, check_in_full, &readings[TIMED_KERNEL])) {
        errmsg *message = &site->result->message;
        return round > 0 &&
               FAIL(message, "%s (on call %d; those before it passed)", message->text, round + 1);
    }
    return (round == 0 || !site->clock->takes_turns || !runners[TIMED_KERNEL] ||
            refill_caches(site, rounds, round)) &&
           (!has_baseline(site, round) ||
            call_baseline(site, round == 0, &readings[TIMED_BASELINE])) &&
           (!runners[TIMED_FLOOR] || call_floor(site, &readings[TIMED_FLOOR]));
}

static int count_runners(const call_site *site)
{
    int count = 0;
    for (timed_program which = 0; which < TIMED_COUNT; which++)
        count += site->runners[which] != NULL;
    assert(site->clock->takes_turns ? count > 1 : count == 1);
    return count;
}

static void keep_calls(const call_site *site, const round_reading *rounds, int first, int end,
                       case_calls *made)
{
    assert(end - first >= PROBLEM_MIN_CALLS);
    for (timed_program which = 0; which < TIMED_COUNT; which++) {
        if (!site->runners[which])
            continue;
        made->calls[which] = memory_resize(made->calls[which], (size_t)end, sizeof(call_reading));
        made->counts[which] = 0;
        for (int i = first; i < end; i++) {
            if (which != TIMED_BASELINE || has_baseline(site, i))
                made->calls[which][made->counts[which]++] = rounds[i].of[which];
        }
    }
}

/* A card that heat or power has slowed gets a pause, and the call is made again. Some cards never
 * recover under load, so past a limit such calls count, and the report says so. */
static bool must_repeat(const call_site *site, int *repeats, case_calls *made)
{
    enum { MOST_REPEATS = 20, PAUSE_US = 50000 };
    if (!site->clock->has_span || !throttle_is_on(site->host))
        return false;
    made->is_throttled |= *repeats == MOST_REPEATS;
    if (*repeats == MOST_REPEATS)
        return false;
    ++*repeats;
    usleep(PAUSE_US);
    return true;
}

static bool time_calls(const case_order *order, call_site *site)
{
    const problem_case *spec = site->memory->subject->spec;
    int warmups =
        spec->warmups > site->clock->min_warmups ? spec->warmups : site->clock->min_warmups;
    warmups += warmups == 0 && order->usage && runner_usage_of(site->runners[TIMED_KERNEL]);
    int count = warmups + spec->calls;
    AUTO_FREE round_reading *rounds = memory_alloc((size_t)count, sizeof *rounds);
    int64_t surely_full = warmups + random_below(&site->secret, PROBLEM_MIN_CALLS);
    double budget_s = order->rules->limits.timing_s * count_runners(site) / TIMED_COUNT;
    double fastest_round_s = INFINITY;
    for (int round = 0, repeats = 0; round < count; round++) {
        if (order->on_call)
            order->on_call(order->context, round, count);
        int64_t began_ns = clock_now_ns();
        /* The pause gives a full check away afterwards, so one must not rule out another. */
        bool in_full = random_below(&site->secret, spec->calls) == 0 || round == surely_full;
        if (!call_round(order, site, in_full, rounds, round) ||
            !confinement_in_time(order->rules, site->result))
            return false;
        if (round >= warmups && must_repeat(site, &repeats, order->made)) {
            round--;
            continue;
        }
        if (round >= warmups && site->runners[TIMED_KERNEL])
            reading_add_launches(&order->made->launches, &site->span);
        /* The budget is spent at the pace of the fastest round. A few slow calls could otherwise
         * buy a small sample, or end the series when its time looks good. */
        if (has_baseline(site, round) || !site->runners[TIMED_BASELINE])
            fastest_round_s = fmin(fastest_round_s, (double)(clock_now_ns() - began_ns) / 1e9);
        if (round + 1 >= warmups + PROBLEM_MIN_CALLS && fastest_round_s * (round + 1) > budget_s)
            count = round + 1;
    }
    keep_calls(site, rounds, warmups, count, order->made);
    return true;
}

bool case_run(const case_order *order, call_site *site, instance *subject)
{
    return call_open(site, subject) &&
           (order->made ? time_calls(order, site)
                        : call_kernel(order, site, true, true, &(call_reading){0})) &&
           call_close(site);
}
