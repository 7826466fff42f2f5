/* When a stored result may stand for another submission of the same bytes. No I/O. */
#pragma once

#include "judged/config/settings.h"
#include "problems/problem.h"
#include "store/boards.h"

typedef struct {
    char text[33];
} reuse_conditions;

/* A hash of what a result depends on besides the source. */
reuse_conditions reuse_conditions_of(const board_key *key, const problem *target,
                                     const job_limits *limits, bool partial_credit);

/* Whether the report says only what the source would get at any other moment too. */
bool reuse_is_safe(const cJSON *full_report);
