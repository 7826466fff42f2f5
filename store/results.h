/* What jobs have found. A result is never removed; one of a submission's results stands. */
#pragma once

#include <math.h>

#include "common/sources.h"
#include "common/verdict.h"
#include "store/boards.h"
#include "store/submissions.h"

/* All NaN for a result that is worth nothing. */
typedef struct {
    double score;     /* after a failure, the partial credit */
    double low, high; /* with every case at the slow end of its interval, and at the quick end */
    double proven;    /* less an allowance for noise: what must beat the user's earlier results */
} result_worth;

#define RESULT_WORTH_NOTHING ((result_worth){NAN, NAN, NAN, NAN})

/* For this folder. */
#define RESULT_WORTH_VALUES(worth)                                                                 \
    SQL_REAL((worth).score), SQL_REAL((worth).low), SQL_REAL((worth).high), SQL_REAL((worth).proven)

/* Borrows everything. */
typedef struct {
    verdict verdict;
    result_worth worth;
    bool held;
    bool cut_short;                   /* at its first failed case, so it has no partial credit */
    const board_key *board;           /* NULL unless it was ranked and scored */
    const cJSON *calibration;         /* that it was scored against, and that its board then has */
    const char *report, *full_report; /* JSON */
    /* Stands for all that it depended on besides the source. NULL if it must not be reused. */
    const char *conditions;
    const source_file *profile; /* a profiler's raw report, or NULL */
} job_result;

typedef enum {
    RESULT_DROPPED,     /* the job is no longer running, so none is recorded twice */
    RESULT_STANDS,      /* the submission is done */
    RESULT_UNCONFIRMED, /* it would lead its board, and the job is queued again */
    RESULT_KEPT,        /* for a rejudge's preview, or beside a first measurement that stands */
} result_fate;

/* Stores a running job's result. With `confirm_leaders`, one that would take first place from
 * another is measured again, and the second result stands: the first was picked for being high. */
bool results_add(store *db, int64_t job_id, const job_result *result, bool confirm_leaders,
                 result_fate *fate, errmsg *error);

/* If the user has a result for the same bytes under these conditions, it becomes this submission's
 * too and ends the job. Never for a submission that has been judged before. */
bool results_share(store *db, int64_t submission_id, const char *conditions, errmsg *error);

/* The report of a job that made none. The caller frees it. */
cJSON *results_empty_report(const submission *subject, verdict outcome, const char *message,
                            const char *clock);

/* Ends a submission that is not done, with this report. */
bool results_cancel(store *db, int64_t submission_id, const char *report, errmsg *error);

/* These concern the result that stands. */
bool results_set_held(store *db, int64_t submission_id, bool held, errmsg *error);
bool results_read_profile(store *db, int64_t submission_id, source_list *files, errmsg *error);

/* {"has_profile", "report"}, which the caller frees; or NULL if no result stands. */
bool results_read_report(store *db, int64_t submission_id, bool in_full, cJSON **record,
                         errmsg *error);

bool results_list(store *db, int64_t submission_id, store_page *page, errmsg *error);
