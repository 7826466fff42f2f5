/* What the judge says to the reference process. kjudge_reference/server.py reads it. */
#pragma once

#include "problems/instance.h"

typedef struct {
    const char *only_case; /* NULL for all */
    uint64_t seed, hidden_seed;
    bool is_ranked, is_timed;
    bool is_for_problem_check; /* for `kjudge problem check` */
    bool as_published;         /* no hidden inputs, and no tighter tolerance */
} reference_order;

/* Has the problem imported. With `may_fork` the reply says whether each job will get a fork. */
cJSON *request_to_open(const char *only_case, bool may_fork);

/* `cases` are those of problem.json, if the problem has one. */
cJSON *request_to_plan(const reference_order *order, const instance *cases, size_t count);

/* `step` is "prepare" or "check". `offsets` has each argument's, in its area. */
cJSON *request_for_call(const char *step, const instance *subject, const size_t *offsets);
