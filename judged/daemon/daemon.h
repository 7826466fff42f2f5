/* Feeds the queue to `kjudge job`, one job at a time for each slot, and stores the results. */
#pragma once

#include <uv.h>

#include "judged/config/settings.h"
#include "judged/daemon/listener.h"
#include "problems/problem.h"
#include "store/boards.h"
#include "store/submissions.h"

typedef struct job_daemon job_daemon;

/* Queues again what the last server left running, and starts work once the loop runs. The
 * arguments must outlive it. It replaces a problem of the catalog whose folder has changed. */
job_daemon *daemon_start(uv_loop_t *loop, store *db, const settings *config,
                         problem_catalog *catalog, daemon_listener listener, errmsg *error);

/* Kills the running jobs, which go back to the queue. The loop then runs dry, after which the
 * daemon may be freed. */
void daemon_stop(job_daemon *self);
void daemon_free(job_daemon *self);

/* Looks at the queue on the loop's next turn, and cancels running jobs that have left it. */
void daemon_wake(job_daemon *self);

/* Cancels the running jobs and stores nothing of them, for a store that has been replaced. */
void daemon_abandon(job_daemon *self);

/* Ends a queued submission with the user's stored result for the same bytes, if there is one. */
bool daemon_share_result(const job_daemon *self, int64_t submission_id, errmsg *error);

/* Queues a recalibration of the problem's board on that device or, for NULL, on the first that has
 * one. `id` is 0, with the reason, if there is no such board. False if the database failed. */
bool daemon_recalibrate(const job_daemon *self, const problem *target, const char *device_name,
                        bool only_preview, int64_t *id, errmsg *error);

/* As recalibrate_apply(). */
bool daemon_apply_recalibration(const job_daemon *self, int64_t rejudge_id, errmsg *error);

void daemon_set_in_service(job_daemon *self, const char *device_name, bool in_service,
                           const char *reason);

/* How many jobs have ended in each verdict since the start. The caller frees the object. */
cJSON *daemon_verdicts(const job_daemon *self);

/* Checks a draft against the problem and the devices in the settings, and fills in the choices that
 * it left NULL. A failure is the sender's mistake. */
bool daemon_plan(const job_daemon *self, const problem *target, submission_draft *draft,
                 errmsg *error);

/* The same for a batch's candidate, whose `fields` have its options and may have its "source",
 * which joins the draft's. Returns the options to store, which the caller frees. */
char *daemon_plan_candidate(const job_daemon *self, const problem *target, cJSON *fields,
                            submission_draft *draft, bool *blames_source, errmsg *error);

/* The board that a ranked job would now join. A NULL `*device_name` becomes the first device's. */
bool daemon_current_board(const job_daemon *self, const problem *target, const char **device_name,
                          board_key *key, errmsg *error);

/* Whether two names are of one device, or of one pool. */
bool daemon_are_pooled(const job_daemon *self, const char *device_name, const char *other_name);

/* An array with pools_describe() of each. The caller frees it. */
cJSON *daemon_devices(const job_daemon *self);

/* {"stage", "case", "done", "total"}, or NULL if the submission's job is not running or has said
 * nothing yet. The caller frees it. */
cJSON *daemon_progress(const job_daemon *self, int64_t submission_id);
