/* Says in words how an output is wrong. */
#pragma once

#include "problems/instance.h"
#include "scoring/compare_outputs.h"

typedef struct {
    const char *name;
    dtype type;
    int rank;
    const int64_t *shape;
    bool arrives_zeroed;
    mismatch found;
    long double got, expected; /* at the first failure */
    const char *group_name;    /* NULL unless one group holds every failure */
    int64_t group;
} wrong_output;

/* Each sets the subject's `mismatch` too. The caller frees the message. */
char *diagnose_describe(instance *subject, const wrong_output *output);

/* Finds the failures first. Requires a plug-in's every row, and at least one failure. */
char *diagnose_output(instance *subject, const instance_argument *output, const comparison *pair);
