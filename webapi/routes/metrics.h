/* Counts of the requests that a server has answered, for Prometheus. */
#pragma once

#include "webapi/http/exchange.h"

typedef struct request_counts request_counts;

/* The caller frees it with free(). */
request_counts *metrics_new(void);

/* `busy_ns` is how long the request kept the loop to itself. */
void metrics_count(request_counts *self, const exchange *call, int64_t busy_ns);
