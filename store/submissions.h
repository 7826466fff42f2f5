/* What users have sent, and how far each submission has come. */
#pragma once

#include "common/sources.h"
#include "common/text.h"
#include "store/page.h"
#include "store/store.h"

/* Borrows everything. */
typedef struct {
    int64_t user_id;
    const char *problem, *device, *language, *mode; /* the device is the first of its pool */
    source_list sources;
    const char *only_case;       /* or NULL */
    const char *idempotency_key; /* or NULL */
    const char *options;         /* JSON; NULL unless it is a batch's candidate */
    const char *sent_problem;    /* the file of a problem that came with it, or NULL */
} submission_draft;

/* Stores the submission and queues its job. */
bool submissions_add(store *db, const submission_draft *draft, int64_t *id, errmsg *error);

/* The user's earlier submission with the draft's key, or 0; and whether it asked for the same. */
bool submissions_find_repeat(store *db, const submission_draft *draft, int64_t *id, bool *same,
                             errmsg *error);

typedef enum { SUBMISSION_QUEUED, SUBMISSION_RUNNING, SUBMISSION_DONE } submission_status;

/* Its strings belong to `summary`, and those that do not apply yet are NULL. */
typedef struct {
    int64_t id; /* 0 if there is no such submission */
    int64_t user_id;
    submission_status status;
    const char *user, *problem, *device, *language, *mode, *only_case;
    bool measuring_again;
    cJSON *options; /* this and the next are its own, and as in the draft */
    char *sent_problem;
    cJSON *summary; /* as a list shows it */
} submission;

/* Free `found` even after a failure. */
bool submissions_find(store *db, int64_t id, submission *found, errmsg *error);
void submission_free(submission *self);

/* NULL, 0 and false match everything. */
typedef struct {
    int64_t user_id;
    const char *problem, *device, *status, *verdict;
    bool held;
    int64_t assistant_id; /* their own, and those of the contests that they assist in */
} submission_filter;

bool submissions_list(store *db, const submission_filter *filter, store_page *page, errmsg *error);

/* Adds the file of that name or, if `name` is NULL, all of them in the order they were sent. */
bool submissions_read_files(store *db, int64_t id, const char *name, source_list *files,
                            errmsg *error);
bool submissions_list_files(store *db, int64_t id, cJSON *names, errmsg *error);

/* Keeps it off every board, with the others of the same bytes. A NULL reason reinstates them. */
bool submissions_disqualify(store *db, int64_t id, const char *reason, errmsg *error);
