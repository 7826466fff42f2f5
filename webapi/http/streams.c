#include "webapi/http/streams.h"

#include <stdio.h>
#include <string.h>
#include <sys/queue.h>

#include "common/digest.h"
#include "webapi/http/progress.h"
#include "webapi/http/upload_budget.h"

enum {
    TICK_MS = 100,
    TICKS_PER_LOOK = 10,
    TICKS_PER_PROBE = 150,
    BLOCK_BYTES = 1024,
    ID_DIGITS = 16
};

#define FINAL_ID "done"

typedef struct event_stream {
    LIST_ENTRY(event_stream) link;
    exchange *call;
    int socket_fd;
    unsigned phase;        /* which ticks are its own */
    uint64_t moves_seen;   /* of the hub's */
    int64_t submission_id; /* 0 for a batch */
    batch_results batch;
    char last_id[ID_DIGITS + 1];
    buffer pending;
    size_t sent;
    bool stale, queued, probing, asleep, ending;
} event_stream;

struct stream_hub {
    LIST_HEAD(, event_stream) all;
    size_t count;
    uv_timer_t tick;
    unsigned ticks;
    unsigned opened;
    uint64_t moves; /* of the queue */
};

static void rouse(event_stream *self)
{
    if (self->asleep)
        exchange_resume(self->call);
    self->asleep = false;
}

static bool identify(const exchange *call, user_identity *user)
{
    AUTO_FREE char *token = exchange_token(call);
    return tokens_identify(call->config->db, token, user, &(errmsg){0}) && user->id &&
           !user->disabled;
}

/* NULL if the stream must end: its token was revoked, say, or the database failed. */
static cJSON *read_state(event_stream *self)
{
    exchange *call = self->call;
    errmsg error;
    user_identity user;
    CLEANUP(submission_free) submission found = {0};
    if (!identify(call, &user) ||
        !submissions_find(call->config->db, self->submission_id, &found, &error) || !found.id ||
        !progress_is_shown(call->config, &found, &user))
        return NULL;
    return progress_describe(call->config, &found, user.organiser, &error);
}

static void add_event(event_stream *self)
{
    AUTO_JSON cJSON *state = read_state(self);
    const char *status = json_get_text(state, "status");
    self->queued = text_equal(status, "queued");
    self->ending = !state || text_equal(status, "done");
    if (!state)
        return;

    AUTO_FREE char *data = json_print(state);
    size_t size = strlen(data);
    char id[sizeof self->last_id] = FINAL_ID;
    if (!self->ending)
        memcpy(id, digest_of(data, size).hex, ID_DIGITS);
    /* Only the last event, with the report, is large. A client that is refused it asks again. */
    if (text_equal(id, self->last_id) ||
        (self->ending && !upload_budget_take(self->call->commons->uploads, self->call, size, size)))
        return;
    memcpy(self->last_id, id, sizeof id);
    buffer_printf(&self->pending, "id: %s\nevent: %s\ndata: %s\n\n", id, status, data);
}

/* One at a time, so that a client that does not read holds one report. Returns whether there may be
 * another. A client whose stream ends early sends its batch again. */
static bool add_result(event_stream *self)
{
    exchange *call = self->call;
    user_identity user;
    AUTO_FREE char *line = NULL;
    bool goes_on =
        identify(call, &user) && batch_results_take(&self->batch, call->config->db, &user, &line);
    upload_budget_return(call->commons->uploads, call);
    size_t size = self->batch.bytes + strlen(line ?: "");
    goes_on = goes_on && upload_budget_take(call->commons->uploads, call, size, size);
    if (goes_on && line)
        buffer_printf(&self->pending, "%s\n", line);
    self->ending = !goes_on || self->batch.count == 0;
    return line;
}

static ssize_t on_writable(void *context, uint64_t position, char *room, size_t room_size)
{
    (void)position;
    event_stream *self = context;
    if (self->sent == self->pending.size) {
        buffer_free(&self->pending);
        self->sent = 0;
        bool has_news = self->stale && !self->ending;
        if (has_news && self->submission_id)
            add_event(self);
        self->stale = has_news && !self->submission_id && add_result(self);
        if (self->probing && !self->pending.size)
            buffer_printf(&self->pending, self->submission_id ? ":\n\n" : "\n");
        self->probing = false;
    }
    size_t size = self->pending.size - self->sent;
    if (size) {
        size = size < room_size ? size : room_size;
        memcpy(room, self->pending.data + self->sent, size);
        self->sent += size;
        return (ssize_t)size;
    }
    if (self->ending)
        return MHD_CONTENT_READER_END_OF_STREAM;
    self->asleep = true;
    MHD_suspend_connection(self->call->connection);
    return 0;
}

/* A move of the queue changes every position in it, so streams hear of that seldom, and not all in
 * the same tick. Only a write shows that a client has gone, and a proxy that a stream is alive;
 * hence the probes. */
static void on_tick(uv_timer_t *tick)
{
    stream_hub *self = tick->data;
    self->ticks++;
    for (event_stream *each = LIST_FIRST(&self->all); each; each = LIST_NEXT(each, link)) {
        if ((self->ticks + each->phase) % TICKS_PER_LOOK)
            continue;
        each->probing |= (self->ticks + each->phase) % TICKS_PER_PROBE == 0;
        /* A restore or an erasure takes submissions away without a word of each. */
        if (each->probing && each->batch.count)
            each->stale |= batch_results_notify(&each->batch, each->batch.items->submission_id);
        each->stale |= each->queued && each->moves_seen != self->moves;
        each->moves_seen = self->moves;
        if (each->probing || each->stale)
            rouse(each);
    }
}

static event_stream *open_stream(stream_hub *self, exchange *call, const char *type)
{
    event_stream *stream = memory_alloc(1, sizeof *stream);
    *stream = (event_stream){.call = call, .stale = true};
    stream->socket_fd =
        MHD_get_connection_info(call->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    stream->probing = true; /* so that the headers go out even if there is no news */
    LIST_INSERT_HEAD(&self->all, stream, link);
    stream->phase = self->opened++;
    stream->moves_seen = self->moves;
    if (self->count++ == 0)
        uv_timer_start(&self->tick, on_tick, TICK_MS, TICK_MS);
    call->stream = stream;
    reply_response(call, type,
                   MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, BLOCK_BYTES, on_writable,
                                                     stream, NULL));
    reply_add_header(call, "X-Accel-Buffering", "no");
    return stream;
}

void streams_open(stream_hub *self, exchange *call, const submission *subject)
{
    const char *seen = exchange_header(call, "Last-Event-ID");
    /* This status is what stops an EventSource from connecting again for ever. */
    if (subject->status == SUBMISSION_DONE && text_equal(seen, FINAL_ID))
        return reply_nothing(call, 204);

    event_stream *stream = open_stream(self, call, "text/event-stream");
    stream->submission_id = subject->id;
    if (seen && !text_equal(seen, FINAL_ID))
        snprintf(stream->last_id, sizeof stream->last_id, "%s", seen);
}

void streams_open_batch(stream_hub *self, exchange *call, batch_results *results)
{
    buffer_free(&call->body);
    open_stream(self, call, "application/x-ndjson")->batch = *results;
    *results = (batch_results){0};
}

void streams_forget(stream_hub *self, const exchange *call)
{
    if (!call->stream)
        return;
    LIST_REMOVE(call->stream, link);
    if (--self->count == 0)
        uv_timer_stop(&self->tick);
    buffer_free(&call->stream->pending);
    batch_results_free(&call->stream->batch);
    free(call->stream);
}

void streams_notify_queue(stream_hub *self)
{
    self->moves++;
}

void streams_notify(stream_hub *self, int64_t submission_id)
{
    for (event_stream *each = LIST_FIRST(&self->all); each; each = LIST_NEXT(each, link)) {
        if (each->submission_id == submission_id ||
            batch_results_notify(&each->batch, submission_id)) {
            each->stale = true;
            rouse(each);
        }
    }
}

void streams_end_on(stream_hub *self, int socket_fd)
{
    for (event_stream *each = LIST_FIRST(&self->all); each; each = LIST_NEXT(each, link)) {
        if (each->socket_fd == socket_fd) {
            each->ending = true;
            rouse(each);
        }
    }
}

void streams_end_all(stream_hub *self)
{
    for (event_stream *each = LIST_FIRST(&self->all); each; each = LIST_NEXT(each, link)) {
        each->ending = true;
        rouse(each);
    }
}

stream_hub *streams_start(uv_loop_t *loop)
{
    stream_hub *self = memory_alloc(1, sizeof *self);
    uv_timer_init(loop, &self->tick);
    self->tick.data = self;
    return self;
}

size_t streams_count(const stream_hub *self)
{
    return self->count;
}

static void on_closed(uv_handle_t *tick)
{
    free(tick->data);
}

void streams_stop(stream_hub *self)
{
    uv_close((uv_handle_t *)&self->tick, on_closed);
}
