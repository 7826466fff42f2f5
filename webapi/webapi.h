/* The HTTP interface, served from a libuv loop. docs/api.md defines the routes. */
#pragma once

#include <uv.h>

#include "webapi/http/services.h"

typedef struct webapi webapi;

/* Takes over the listening socket, even after a failure. */
webapi *webapi_start(uv_loop_t *loop, int socket_fd, const webapi_config *config, errmsg *error);

/* For after the settings or the problems have been read again. */
void webapi_reconfigure(webapi *self, const webapi_config *config);

/* Tells those who follow a submission that it has changed. The id 0 says that the queue may have
 * moved, or the devices changed, and with them which board is theirs. */
void webapi_notify(webapi *self, int64_t submission_id);

/* Drops every connection. The server is freed as the loop goes on to run. */
void webapi_stop(webapi *self);
