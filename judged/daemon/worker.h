/* Takes one slot's jobs from the queue to their stored results. */
#pragma once

#include "common/verdict.h"
#include "judged/daemon/listener.h"
#include "judged/daemon/pools.h"
#include "judged/daemon/reuse.h"
#include "store/queue.h"
#include "store/submissions.h"

/* What a daemon's workers share. */
typedef struct {
    store *db;
    const settings *config;
    problem_catalog *catalog;
    pool_set *devices;
    daemon_listener listener;
    uint64_t verdicts[VERDICT_JUDGE_ERROR + 1]; /* of the jobs that have ended */
} worker_context;

/* Starts with the first two set and the rest zero. */
typedef struct {
    worker_context *shared;
    job_slot *slot; /* keeps its result, or the reason for none, until that is stored */

    queued_job job; /* its id is 0 while the slot is idle, or its job has been abandoned */
    submission subject;
    problem *target; /* as it was when the job began; NULL if its folder did not load */
    bool partial_credit;
    digest_text conditions; /* as they were when the job began */
    errmsg refusal;         /* why the job was not started, if it was not */
} worker;

/* Takes one step, and sets `moved` if another may follow at once. If the database fails, the worker
 * is left to try that step again. */
bool worker_advance(worker *self, bool *moved, errmsg *error);

/* Cancels the job without a word to the store. */
void worker_abandon(worker *self);

/* For one whose slot is not busy. */
void worker_clear(worker *self);

/* The board that a ranked job there would join. */
board_key worker_board(const node *place, const problem *target);

/* Reads the submission's problem again, and ends it with the user's result for the same bytes if
 * one was got as it would be got there now. */
bool worker_share_result(const worker_context *shared, const node *place, const submission *subject,
                         errmsg *error);
