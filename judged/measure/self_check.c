#include "judged/measure/self_check.h"

#include <math.h>

#include "common/clock.h"
#include "judged/measure/runner.h"

/* Opening a card can take some seconds by itself. */
static const double least_patience_s = 5, most_patience_s = 60;

static bool check(const device *host, size_t bytes, int card_fd, const confinement *rules,
                  errmsg *error)
{
    confinement own = confinement_for_trusted(rules);
    own.limits.job_s = fmin(most_patience_s, fmax(least_patience_s, 6 * rules->limits.call_s));
    own.deadline_ns = clock_after_s(own.limits.job_s);
    runner_order order = {
        .built = &(program){.is_empty = true}, .host = host, .trusted_as = "the self-check"};
    outcome result = OUTCOME_UNDECIDED;
    CLEANUP(runner_free_at) runner_handle *runner = NULL;
    if (runner_start(&runner, &order, &own, &result) &&
        (!host->card || runner_check_card(runner, bytes, &result)) &&
        (card_fd < 0 || runner_check_sharing(runner, card_fd, &result)))
        return true;
    return FAIL(error, "%s", result.message.text);
}

bool self_check_run(const device *host, size_t bytes, const confinement *rules, errmsg *error)
{
    return check(host, bytes, -1, rules, error);
}

bool self_check_sharing(const device *host, int card_fd, const confinement *rules, errmsg *error)
{
    return check(host, 0, card_fd, rules, error);
}
