/* What users have sent, and how far each submission has come. */
#pragma once

#include <stdint.h>

#include "common/sources.h"
#include "common/text.h"
#include "store/store.h"

/* Borrows everything. */
typedef struct {
    int64_t user_id;
    const char *problem, *device, *language, *mode;
    source_list sources;
} submission_draft;

/* Stores the submission and queues its job. */
bool submissions_add(store *db, const submission_draft *draft, int64_t *id, errmsg *error);

typedef enum { SUBMISSION_QUEUED, SUBMISSION_RUNNING, SUBMISSION_DONE } submission_status;

/* Owns its strings. Those that do not apply yet are NULL. */
typedef struct {
    int64_t id; /* 0 if there is no such submission */
    int64_t user_id;
    char *user, *problem, *device, *language, *mode;
    char *submitted_at, *started_at, *finished_at;
    submission_status status;
    int64_t position;           /* while queued: 1 for the next to run on its device */
    char *report, *full_report; /* JSON */
    text_list file_names;
} submission;

/* Free `found` even after a failure. */
bool submissions_find(store *db, int64_t id, submission *found, errmsg *error);
void submission_free(submission *self);

/* Adds the file of that name or, if `name` is NULL, all of them in the order they were sent. */
bool submissions_read_files(store *db, int64_t id, const char *name, source_list *files,
                            errmsg *error);
