/* How much each contestant may submit: read from the settings, and enforced by the store. */
#pragma once

#include <stdint.h>

/* Zero for no limit. */
typedef struct {
    int64_t queued; /* not yet done */
    int64_t per_hour, per_day;
    int64_t mb_per_day; /* added to the database */
} user_quotas;
