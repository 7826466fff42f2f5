/* When a stored result may stand for another submission of the same bytes. No I/O. */
#pragma once

#include "common/digest.h"
#include "judged/config/settings.h"
#include "problems/problem.h"
#include "store/boards.h"

/* A hash of what a result depends on besides the source. */
digest_text reuse_conditions_of(const board_key *key, const problem *target,
                                const job_limits *limits, bool partial_credit);

/* Whether the report says only what the source would get at any other moment too. */
bool reuse_is_safe(const cJSON *full_report);
