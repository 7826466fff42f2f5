/* Server-sent events for those who follow a submission. Each event is the whole state, so a client
 * that was away or is slow needs only the latest, and nothing is kept for it. The reply to a batch
 * is a stream too, of lines. */
#pragma once

#include <uv.h>

#include "webapi/http/batch_results.h"
#include "webapi/http/exchange.h"

typedef struct stream_hub stream_hub;

stream_hub *streams_start(uv_loop_t *loop);

/* Replies with a stream, to a caller who may see the submission. */
void streams_open(stream_hub *self, exchange *call, const submission *subject);

/* Takes over the results, and replies with them. */
void streams_open_batch(stream_hub *self, exchange *call, batch_results *results);

/* The streams of that submission speak at once; those of queued ones, within a second. */
void streams_notify(stream_hub *self, int64_t submission_id);
void streams_notify_queue(stream_hub *self);

/* The library does not watch the socket of a silent stream, so it must be told of one that was shut
 * down. Does nothing for any other descriptor. */
void streams_end_on(stream_hub *self, int socket_fd);

void streams_end_all(stream_hub *self);

/* For a request that is over, whether or not it had a stream. */
void streams_forget(stream_hub *self, const exchange *call);

size_t streams_count(const stream_hub *self);

/* Once the connections are closed. It is freed as the loop goes on to run. */
void streams_stop(stream_hub *self);
