#include "judged/measure/case.h"

#include <assert.h>
#include <math.h>
#include <unistd.h>

#include "common/clock.h"
#include "judged/device/throttle.h"
#include "judged/measure/check.h"

/* A control's first call finds the caches as the kernel left them. */
enum { CONTROL_LEAST_CALLS = 2, CONTROL_MOST_CALLS = 24 };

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
        kernel_usage_add(order->usage, &seen);
    return !order->requires_kernel || kernel_usage_require_kernel(&seen, site->result);
}

static bool call_kernel(const case_order *order, call_site *site, bool is_first, bool check_in_full,
                        call_reading *reading)
{
    if (!call_and_count(order, site, is_first, reading) ||
        !call_check(site, TIMED_KERNEL, check_in_full))
        return false;
    bool has_all_expected = check_in_full && site->memory->subject->plugin && !site->is_on_card;
    if (order->weak_output && has_all_expected)
        *order->weak_output = check_find_weak_output(site->memory);
    if (order->worst_error && has_all_expected)
        *order->worst_error =
            fmax(*order->worst_error, check_worst_error(site->memory, &site->memory->outputs));
    return !order->made || call_has_possible_span(site, reading);
}

static bool call_baseline(call_site *site, bool check, call_reading *reading)
{
    outcome *result = site->result;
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

/* Beside a kernel the baseline is only the control, which has its turn afterwards. */
static bool is_in_rounds(const call_site *site, timed_program which)
{
    return site->runners[which] && (which != TIMED_BASELINE || !site->runners[TIMED_KERNEL]);
}

static bool call_round(const case_order *order, call_site *site, bool check_in_full, int round,
                       call_reading *readings)
{
    runner_handle *floor = site->runners[TIMED_FLOOR];
    /* A card's copies take as long whatever they hold. */
    if (floor && site->clock->has_span && !site->is_on_card)
        return site->clock->call(site, TIMED_FLOOR, &readings[TIMED_FLOOR]);
    call_draw(site);
    if (is_in_rounds(site, TIMED_KERNEL) &&
        !call_kernel(order, site, round == 0, check_in_full, &readings[TIMED_KERNEL])) {
        errmsg *message = &site->result->message;
        return round > 0 &&
               FAIL(message, "%s (on call %d; those before it passed)", message->text, round + 1);
    }
    if (is_in_rounds(site, TIMED_BASELINE) &&
        !call_baseline(site, round == 0, &readings[TIMED_BASELINE]))
        return false;
    /* A submission that sweeps the caches would slow the floor, which raises its score. An untimed
     * call undoes most of that. */
    return !floor ||
           ((round == 0 || !site->clock->takes_turns || runner_call_untimed(floor, site->result)) &&
            call_make(site, TIMED_FLOOR, &readings[TIMED_FLOOR]));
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
        if (!is_in_rounds(site, which))
            continue;
        made->calls[which] = memory_resize(made->calls[which], (size_t)end, sizeof(call_reading));
        made->counts[which] = end - first;
        for (int i = first; i < end; i++)
            made->calls[which][i - first] = rounds[i].of[which];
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
        if (!call_round(order, site, in_full, round, rounds[round].of) ||
            !confinement_in_time(order->rules, site->result))
            return false;
        if (round >= warmups && must_repeat(site, &repeats, order->made)) {
            round--;
            continue;
        }
        if (round >= warmups && site->runners[TIMED_KERNEL])
            summary_add_launches(&order->made->launches, &site->span);
        /* The budget is spent at the pace of the fastest round. A few slow calls could otherwise
         * buy a small sample, or end the series when its time looks good. */
        fastest_round_s = fmin(fastest_round_s, (double)(clock_now_ns() - began_ns) / 1e9);
        if (round + 1 >= warmups + PROBLEM_MIN_CALLS && fastest_round_s * (round + 1) > budget_s)
            count = round + 1;
    }
    keep_calls(site, rounds, warmups, count, order->made);
    return true;
}

/* Calls the baseline back to back, as its calibration did: between a kernel's calls and checks it
 * loses the shared cache, and takes up to a tenth longer on an idle host. Load cannot shorten a
 * call, so one that is quick enough ends this. */
static bool time_control(const case_order *order, call_site *site)
{
    case_calls *made = order->made;
    int64_t until_ns = clock_after_s(order->rules->limits.timing_s / TIMED_COUNT);
    double floor_us = summary_floor_us(made, &(bool){0});
    made->control_us = INFINITY;
    for (int count = 1; count <= CONTROL_MOST_CALLS; count++) {
        call_reading reading = {0};
        call_draw(site);
        if (!call_baseline(site, false, &reading))
            return false;
        made->control_us =
            fmin(made->control_us, *summary_less_floor(&reading.outside_us, 1, floor_us));
        if (count >= CONTROL_LEAST_CALLS &&
            (made->control_us <= order->steady_us || clock_now_ns() > until_ns))
            break;
    }
    return true;
}

bool case_run(const case_order *order, call_site *site, instance *subject)
{
    bool has_control = site->runners[TIMED_KERNEL] && site->runners[TIMED_BASELINE];
    if (!call_open(site, subject))
        return false;
    if (order->made)
        return time_calls(order, site) && (!has_control || time_control(order, site)) &&
               call_close(site);
    call_draw(site);
    return call_kernel(order, site, true, true, &(call_reading){0}) && call_close(site);
}
