/* A verdict with its reason, and what every step of a job shares. */
#pragma once

#include "common/errmsg.h"
#include "common/verdict.h"
#include "judged/config/limits.h"
#include "sandbox/sandbox.h"

/* Starts as a judge_error, and only REJECT blames the submission. So a step that fails through
 * `message` alone, as any errmsg, can never be taken for a verdict. */
typedef struct {
    verdict verdict;
    errmsg message;
} outcome;

#define OUTCOME_UNDECIDED ((outcome){.verdict = VERDICT_JUDGE_ERROR})
#define REJECT(result, why, ...) ((result)->verdict = (why), FAIL(&(result)->message, __VA_ARGS__))

/* What confines each sandbox of a job. */
typedef struct {
    job_limits limits;
    int64_t deadline_ns;
    bool unconfined;
    bool builds_afresh;
    bool has_next_job; /* this process may have, so a trusted sandbox is worth keeping */
    /* It is untimed and other jobs want the cores, so nothing spins or is pinned. */
    bool is_crowded;
} confinement;

/* The same with the default limits, since those in the settings are meant for submissions. */
confinement confinement_for_trusted(const confinement *rules);

sandbox_limits confinement_limits(const confinement *rules, double memory_bytes);

/* That many seconds from now, or the end of the job if that comes first. */
int64_t confinement_deadline(const confinement *rules, double seconds);

/* False, with the verdict, once the job's time is up. */
bool confinement_in_time(const confinement *rules, outcome *result);
