/* The HTTP interface, served from a libuv loop. docs/api.md defines the routes. */
#pragma once

#include <uv.h>

#include "problems/problem.h"
#include "store/boards.h"
#include "store/submissions.h"

/* What the routes need from whatever runs the jobs. Each function is given `context` first. */
typedef struct {
    void *context;

    /* Checks a draft, and fills in the choices that it left NULL. A failure is the sender's. */
    bool (*plan)(void *context, const problem *target, submission_draft *draft, errmsg *error);

    /* The board that a ranked job would now join. Fills in `*device_name` if that is NULL. */
    bool (*current_board)(void *context, const problem *target, const char **device_name,
                          board_key *key, errmsg *error);

    /* Told when a job has been queued. */
    void (*wake)(void *context);

    /* The caller frees both. Progress is NULL unless the submission's job has reported some. */
    cJSON *(*devices)(void *context);
    cJSON *(*progress)(void *context, int64_t submission_id);
} webapi_judge;

/* What it points to must outlive the server. */
typedef struct {
    store *db;
    const problem_catalog *catalog;
    webapi_judge judge;
    size_t max_files;
    size_t max_source_bytes;
    bool open_registration;
} webapi_config;

typedef struct webapi webapi;

/* Takes over the listening socket, even after a failure. */
webapi *webapi_start(uv_loop_t *loop, int socket_fd, const webapi_config *config, errmsg *error);

/* Drops every connection. The server is freed as the loop goes on to run. */
void webapi_stop(webapi *self);
