/* One case, call by call. Warm-up calls, timed calls and a test's single call take the same steps,
 * so a kernel cannot tell them apart. */
#pragma once

#include "judged/measure/call.h"
#include "judged/measure/kernel_usage.h"

typedef struct {
    const confinement *rules;
    case_calls *made;    /* gets the calls of each of the site's runners; NULL unless it is timed */
    double *worst_error; /* NULL, or raised to the largest error over tolerance */
    const char **weak_output; /* NULL, or told of a plug-in's output in which zeros would pass */
    kernel_usage *usage; /* NULL, or told what the kernel ran; the first call is then untimed */
    bool requires_kernel;
    double steady_us; /* the longest that the baseline takes on a host that is not busy */
    void (*on_call)(void *context, int done, int total); /* may be NULL */
    void *context;
} case_order;

/* Opens the case at the site, calls and checks, and closes it. */
bool case_run(const case_order *order, call_site *site, instance *subject);
