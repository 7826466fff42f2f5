/* Giving a board a new calibration. It is a rejudge with one job, which runs no submission. */
#pragma once

#include "store/results.h"

/* Queues the job in `pool`. `id` is 0 if the board has no result. */
bool recalibrations_add(store *db, int64_t board_id, const char *pool, const char *filter_json,
                        bool only_preview, int64_t *id, errmsg *error);

/* What is known of one. The caller frees `record`, which holds the strings. */
typedef struct {
    cJSON *record; /* NULL unless the rejudge is a recalibration that has not been concluded */
    const char *problem;
    const cJSON *calibration; /* null until its job has ended */
    int64_t board_id;
    bool only_preview;
} recalibration;

bool recalibrations_find(store *db, int64_t id, recalibration *found, errmsg *error);

/* Rewrites a result's two reports, and says what they are then worth. */
typedef struct {
    result_worth (*rescore)(const void *context, cJSON *report, cJSON *full_report);
    const void *context;
} rescorer;

/* Each ends the job. The first keeps what it measured and the scores that would follow. */
bool recalibrations_preview(store *db, int64_t id, const cJSON *calibration, rescorer with,
                            errmsg *error);
bool recalibrations_fail(store *db, int64_t id, const char *why, errmsg *error);

/* Gives the board the new calibration, and rescores all its results in place. */
bool recalibrations_apply(store *db, int64_t id, rescorer with, errmsg *error);
