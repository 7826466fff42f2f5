/* The verdicts, and the exit status that each gives a command. */
#pragma once

#include <stdbool.h>

#include "common/exit_status.h"

#define VERDICTS(X)                                                                                \
    X(ACCEPTED, "accepted", EXIT_ACCEPTED)                                                         \
    X(WRONG_ANSWER, "wrong_answer", EXIT_REJECTED)                                                 \
    X(COMPILE_ERROR, "compile_error", EXIT_REJECTED)                                               \
    X(RUNTIME_ERROR, "runtime_error", EXIT_REJECTED)                                               \
    X(TIME_LIMIT, "time_limit", EXIT_REJECTED)                                                     \
    X(MEMORY_LIMIT, "memory_limit", EXIT_REJECTED)                                                 \
    X(OUTPUT_LIMIT, "output_limit", EXIT_REJECTED)                                                 \
    X(RULE_VIOLATION, "rule_violation", EXIT_REJECTED)                                             \
    X(COMPILED, "compiled", EXIT_NOT_RUN)                                                          \
    X(CANCELLED, "cancelled", EXIT_REJECTED)                                                       \
    X(JUDGE_ERROR, "judge_error", EXIT_JUDGE_FAILED)

typedef enum {
#define X(id, name, status) VERDICT_##id,
    VERDICTS(X)
#undef X
} verdict;

const char *verdict_name(verdict value);
int verdict_exit_status(verdict value);

/* False if `name` is NULL or no verdict's name. */
bool verdict_from_name(const char *name, verdict *value);
