/* A `kjudge job` process on a libuv loop, and what it has said. */
#pragma once

#include <uv.h>

#include "judged/request.h"

/* Starts with `on_end` and `context` set and the rest zero, and must not move while it runs. */
typedef struct {
    void (*on_end)(void *context);
    void *context;

    cJSON *progress; /* the latest, or NULL */
    cJSON *result;   /* with a "report" and a "full_report"; or NULL */
    errmsg failure;  /* why there is no result, if there is none */

    int64_t submission_id; /* for the log */
    uv_process_t process;
    uv_pipe_t output;
    int open_handles; /* of those two: either may end first */
    buffer line;
    char piece[16384];
} job_child;

/* Either the child is then running, and the loop calls `on_end` once it no longer is; or `failure`
 * says why not. */
void child_start(job_child *self, uv_loop_t *loop, int64_t submission_id,
                 const job_request *request);

static inline bool child_is_running(const job_child *self)
{
    return self->open_handles > 0;
}

/* For a running child, which still ends through `on_end`. */
void child_kill(job_child *self);

/* Frees what a child that has ended said, so that it can be started again. */
void child_clear(job_child *self);
