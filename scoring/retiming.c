#include "scoring/retiming.h"

#include <math.h>

/* A share of the time, and what the clock adds to any time. */
static const double agree_within = 0.02, agree_slack_us = 0.5;
static const double close_within = 0.05, close_slack_us = 1;

/* Three or four in a row often agree within one spell of load. */
enum { CONVERGED_SERIES = 5 };

static bool agrees(const retiming *self, double time_us)
{
    return time_us - self->quickest_us <= fmax(agree_within * self->quickest_us, agree_slack_us);
}

bool retiming_add(retiming *self, double time_us)
{
    bool is_quickest = self->count++ == 0 || time_us < self->quickest_us;
    if (is_quickest)
        self->quickest_us = time_us;
    if (!agrees(self, self->slowest_us))
        self->slowest_us = self->agreeing = 0;
    self->slowest_us = fmax(self->slowest_us, time_us);
    self->agreeing = agrees(self, time_us) ? self->agreeing + 1 : 0;
    return is_quickest;
}

bool retiming_is_steady(const retiming *self, const sample_summary *latest)
{
    double allowed_us = fmax(close_within * latest->least, close_slack_us);
    return self->agreeing > 0 && latest->decile - latest->least <= allowed_us;
}

bool retiming_has_converged(const retiming *self)
{
    return self->agreeing >= CONVERGED_SERIES;
}
