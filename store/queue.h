/* The jobs that wait for each device, oldest first, and the results that end them. */
#pragma once

#include "common/verdict.h"
#include "store/boards.h"

typedef struct {
    int64_t id; /* 0 if nothing waits */
    int64_t submission_id;
    int64_t attempts; /* how many times it has been claimed and not released, this one included */
} queued_job;

/* Marks the device's next job as running. */
bool queue_claim(store *db, const char *device, queued_job *job, errmsg *error);

/* Puts a running job back in its place, and does not count the attempt. */
bool queue_release(store *db, int64_t job_id, errmsg *error);

/* For a server's start: puts back every job that the last one left running. */
bool queue_recover(store *db, errmsg *error);

/* Borrows everything. */
typedef struct {
    verdict verdict;
    double score; /* NaN for none */
    bool held;
    const board_key *board;           /* NULL unless it was accepted, ranked and scored */
    double gflops, gb_per_s;          /* the peaks that it was scored against; NaN for none */
    const char *report, *full_report; /* JSON */
} job_result;

/* Stores the result as the one that stands, and ends the job. Does nothing for a job that is not
 * running, so none is recorded twice. */
bool queue_finish(store *db, int64_t job_id, const job_result *result, errmsg *error);
