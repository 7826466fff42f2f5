/* Whether a case needs another series of calls. Times are in microseconds. No I/O. */
#pragma once

#include "scoring/statistics.h"

/* A case's series so far. Starts as {0}. */
typedef struct {
    int count;
    double quickest_us;
    int agreeing;      /* how many of the latest are about as quick as the quickest */
    double slowest_us; /* of those */
} retiming;

/* Returns whether this series is the quickest. */
bool retiming_add(retiming *self, double time_us);

/* The latest series is about as quick as any, and its quick calls lie close together. Load scatters
 * them. */
bool retiming_is_steady(const retiming *self, const sample_summary *latest);

/* So many series in a row agree that another would too, whatever the host or the kernel is like. */
bool retiming_has_converged(const retiming *self);
