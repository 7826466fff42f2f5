/* The jobs that wait for devices. Users take turns: each of a user's jobs gets the turn after their
 * last, or the turn that the pool has reached if that is later. */
#pragma once

#include "store/page.h"
#include "store/store.h"

/* A second measurement or a recalibration goes before submissions, and a rejudge after them. Last
 * comes a job that may be what brings the server down. */
#define QUEUE_PRIORITY_REMEASURE "-1"
#define QUEUE_PRIORITY_REJUDGE "1"
#define QUEUE_PRIORITY_SUSPECT "2"

/* How many crashes under a job make it that. */
enum { QUEUE_CRASHES_OF_SUSPECT = 5 };

/* Why the job `j` runs, for the statements of this folder. */
#define QUEUE_CAUSE "iif(j.rejudge_id, 'rejudge', iif(j.first_id, 'remeasure', 'submission'))"

/* For use inside a transaction of this folder. The second gives back the turns that the user took
 * for jobs that have left the queue without running. */
void queue_add(store *db, int64_t submission_id, int64_t user_id, const char *pool);
void queue_refund_turns(store *db, int64_t submission_id);

typedef struct {
    int64_t id; /* 0 if nothing waits */
    int64_t submission_id;
    int64_t attempts; /* how many times it has been claimed and not released, this one included */
    int64_t failures; /* how many times it has been retried */
    int64_t recalibration_id; /* if not 0, the job is that, and runs nothing of the submission */
} queued_job;

/* Marks the next job that the device may run as running. `pool` is a JSON array of the names of
 * the devices that are interchangeable with it, its own among them. */
bool queue_claim(store *db, const char *device, const char *pool, queued_job *job, errmsg *error);

/* Each puts a running job back in its place and does not count the attempt. The second counts a
 * failure. */
bool queue_release(store *db, int64_t job_id, errmsg *error);
bool queue_retry(store *db, int64_t job_id, errmsg *error);

/* For a server's start: puts back every job that the last one left running. */
bool queue_recover(store *db, errmsg *error);

/* False once the job has been cancelled. */
bool queue_holds(store *db, int64_t job_id, bool *held, errmsg *error);

typedef struct {
    int64_t position; /* 1 for the next to run */
    int64_t running;  /* in the pool */
    double job_s;     /* the mean of the pool's latest jobs; NaN if it has had none */
} queue_place;

/* Where a queued submission stands in its device's pool, which is given as for queue_claim(). */
bool queue_locate(store *db, int64_t submission_id, const char *pool, queue_place *place,
                  errmsg *error);

bool queue_count_waiting(store *db, const char *device, int64_t *count, errmsg *error);

/* {"device"} for one that a job waits for and that is not among `devices`, a JSON array of objects
 * with a "name"; or NULL. The caller frees it. */
bool queue_find_stranded(store *db, const cJSON *devices, cJSON **record, errmsg *error);

bool queue_list(store *db, store_page *page, errmsg *error);
