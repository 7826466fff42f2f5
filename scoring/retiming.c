#include "scoring/retiming.h"

#include <math.h>

/* A share of the time, and what the clock adds to any time. */
static const double agree_within = 0.02, agree_slack_us = 0.5;
static const double close_within = 0.05, close_slack_us = 1;

/* Three or four in a row often agree within one spell of load. */
enum { CONVERGED_SERIES = 5 };

static bool agree(double one_us, double other_us)
{
    return fabs(one_us - other_us) <= fmax(agree_within * fmin(one_us, other_us), agree_slack_us);
}

bool retiming_add(retiming *self, double time_us)
{
    bool is_quickest = self->count++ == 0 || time_us < self->quickest_us;
    self->agreeing = agree(time_us, self->quickest_us) ? self->agreeing + 1 : is_quickest;
    if (is_quickest)
        self->quickest_us = time_us;
    return is_quickest;
}

bool retiming_is_steady(const retiming *self, const sample_summary *latest, double floor_us)
{
    double allowed_us = fmax(close_within * (latest->least + floor_us), close_slack_us);
    return self->agreeing > 0 && latest->decile - latest->least <= allowed_us;
}

bool retiming_has_converged(const retiming *self)
{
    return self->agreeing >= CONVERGED_SERIES;
}
