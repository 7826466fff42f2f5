/* What the reply to a batch has yet to say: a line for each candidate, as it finishes. */
#pragma once

#include "store/tokens.h"
#include "webapi/http/services.h"

typedef struct {
    char *line;            /* a whole result, or that of a submission without its report */
    int64_t submission_id; /* 0 for the first kind */
    bool may_be_done;
} batch_result;

/* Starts as {0}. */
typedef struct {
    batch_result *items;
    size_t count;
    size_t bytes; /* of the lines */
} batch_results;

void batch_results_add(batch_results *self, const cJSON *result, int64_t submission_id);

/* Whether that submission, which has changed, is one of them. */
bool batch_results_notify(batch_results *self, int64_t submission_id);

/* Takes out one that is ready, and gives its line, which the caller frees; or NULL. False if the
 * database failed, or no longer has a submission. */
bool batch_results_take(batch_results *self, store *db, const user_identity *user, char **line);

void batch_results_free(batch_results *self);
