#include "judged/measure/self_check.h"

#include <math.h>

#include "common/clock.h"
#include "judged/measure/runner.h"

/* Opening a card can take some seconds by itself. */
static const double least_patience_s = 5, most_patience_s = 60;

bool self_check_run(const device *host, size_t bytes, const confinement *rules, errmsg *error)
{
    confinement own = confinement_for_trusted(rules);
    own.limits.job_s = fmin(most_patience_s, fmax(least_patience_s, 6 * rules->limits.call_s));
    own.deadline_ns = clock_after_s(own.limits.job_s);
    runner_order order = {
        .built = &(program){.is_empty = true}, .host = host, .trusted_as = "the self-check"};
    outcome result = OUTCOME_UNDECIDED;
    CLEANUP(runner_free_at) runner_handle *runner = NULL;
    if (runner_start(&runner, &order, &own, &result) &&
        (!host->card || runner_check_card(runner, bytes, &result)))
        return true;
    return FAIL(error, "%s", result.message.text);
}
