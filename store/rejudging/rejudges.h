/* Judging finished submissions again. The new results wait beside the old until they are applied.
 */
#pragma once

#include "store/page.h"
#include "store/store.h"

/* NULL and 0 match everything. */
typedef struct {
    int64_t submission_id, user_id, contest_id;
    const char *problem, *device, *verdict;
    const char *as_json; /* for showing it again */
} rejudge_filter;

/* Queues a job for each match; submissions that share a result get one between them. A cancelled
 * submission matches only by its id or its verdict. `count` may come to 0. */
bool rejudges_add(store *db, const rejudge_filter *filter, const char *reason, int64_t *id,
                  int64_t *count, errmsg *error);

/* The record, which the caller frees, or NULL if there is no such rejudge. With an assistant's
 * id in place of 0, these know only the rejudges of the contests that the assistant is in. */
bool rejudges_describe(store *db, int64_t id, int64_t assistant_id, cJSON **record, errmsg *error);
bool rejudges_list(store *db, int64_t assistant_id, store_page *page, errmsg *error);
bool rejudges_list_changes(store *db, int64_t id, store_page *page, errmsg *error);

/* Lets each new result stand, unless it is a judge_error or a later one stands already. */
bool rejudges_apply(store *db, int64_t id, errmsg *error);

/* Drops the jobs that remain. */
bool rejudges_discard(store *db, int64_t id, errmsg *error);
