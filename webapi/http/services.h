/* What a server gives its routes: the store, the problems, the judge and the settings. */
#pragma once

#include "problems/problem.h"
#include "store/boards.h"
#include "store/quotas.h"
#include "store/submissions.h"

/* What the routes need from whatever runs the jobs. Each function is given `context` first. */
typedef struct {
    void *context;

    /* Checks a draft, and fills in the choices that it left NULL. A failure is the sender's. */
    bool (*plan)(void *context, const problem *target, submission_draft *draft, errmsg *error);

    /* The same for a batch's candidate, from its options and "source" in `fields`. Returns the
     * options to store, which the caller frees. A failure is the sender's or the source's. */
    char *(*plan_candidate)(void *context, const problem *target, cJSON *fields,
                            submission_draft *draft, bool *blames_source, errmsg *error);

    /* The board that a ranked job would now join. Fills in `*device_name` if that is NULL. */
    bool (*current_board)(void *context, const problem *target, const char **device_name,
                          board_key *key, errmsg *error);

    /* Whether two of the server's devices are one, or in one pool. */
    bool (*are_pooled)(void *context, const char *device_name, const char *other_name);

    /* Ends a new submission at once if a stored result can serve. False if the database failed. */
    bool (*share_result)(void *context, int64_t submission_id, errmsg *error);

    /* Queues a recalibration as a rejudge. `id` is 0, with the reason, if there is no such board.
     * The second rescores the board, if the rejudge is one. False if the database failed. */
    bool (*recalibrate)(void *context, const problem *target, const char *device_name,
                        bool only_preview, int64_t *id, errmsg *error);
    bool (*apply_recalibration)(void *context, int64_t rejudge_id, errmsg *error);

    /* Reads the settings and all problems again, those in the data folder's problems/ too. Every
     * problem pointer is stale afterwards. After a failure nothing has changed. */
    bool (*reload)(errmsg *error);

    /* Told when jobs have joined or left the queue. */
    void (*wake)(void *context);

    /* Stops every running job and stores nothing of it, since the store has been replaced. */
    void (*abandon)(void *context);

    /* For one of the devices. */
    void (*set_in_service)(void *context, const char *device_name, bool in_service,
                           const char *reason);

    /* How many jobs have ended in a verdict since the start: an object that the caller frees. */
    cJSON *(*verdicts)(void *context);

    /* The caller frees both. Progress is NULL unless the submission's job has reported some. */
    cJSON *(*devices)(void *context);
    cJSON *(*progress)(void *context, int64_t submission_id);
} webapi_judge;

/* What it points to must outlive the server. */
typedef struct {
    store *db;
    const char *data_folder;
    const problem_catalog *catalog;
    webapi_judge judge;
    size_t max_files;
    size_t max_source_bytes;
    /* Replaces an archive with the sources in it. A failure is the sender's. */
    bool (*unpack)(source_list *sources, const char *language, errmsg *error);
    const char *registration; /* "closed", "open" or "invitation" */
    user_quotas quotas;
    bool profiling;
    const char *proxy_secret; /* NULL without campus sign-in */
    bool proxy_adds_users;
} webapi_config;
