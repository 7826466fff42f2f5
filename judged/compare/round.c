#include "judged/compare/round.h"

#include "common/clock.h"

/* A call of each side. The checks come after both, so that those are as close in time as can be. */
static bool run_round(call_site *site, bool swapped, int first, paired_round *round)
{
    call_draw(site);
    for (int turn = 0; turn < 2; turn++) {
        if (!call_make(site, first ^ turn ^ swapped, &round->sides[first ^ turn]))
            return false;
    }
    for (int turn = 0; turn < 2; turn++) {
        if (!call_check(site, first ^ turn ^ swapped, false) ||
            !call_has_possible_span(site, &round->sides[first ^ turn]))
            return false;
    }
    return !site->runners[TIMED_FLOOR] || call_make(site, TIMED_FLOOR, &round->floor);
}

int round_run_all(call_site *site, instance *subject, bool swapped, double budget_s,
                  paired_round rounds[ROUND_MAX_COUNT])
{
    if (!call_open(site, subject))
        return 0;
    int64_t until_ns = clock_after_s(budget_s);
    paired_round warm_up;
    if (!run_round(site, swapped, (int)random_below(&site->secret, 2), &warm_up))
        return 0;
    int count = 0;
    do {
        int first = (int)random_below(&site->secret, 2);
        if (!run_round(site, swapped, first, &rounds[count + first]) ||
            !run_round(site, swapped, !first, &rounds[count + !first]))
            return 0;
        count += 2;
    } while (count < ROUND_MAX_COUNT && clock_now_ns() < until_ns);
    return call_close(site) ? count : 0;
}
