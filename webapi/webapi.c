#include "webapi/webapi.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "common/clock.h"
#include "common/file.h"
#include "webapi/http/background_tasks.h"
#include "webapi/http/cache.h"
#include "webapi/http/connections.h"
#include "webapi/http/linger.h"
#include "webapi/http/streams.h"
#include "webapi/http/upload_budget.h"
#include "webapi/routes/dispatch.h"
#include "webapi/routes/metrics.h"

enum {
    IDLE_TIMEOUT_S = 30,
    MAX_CONNECTIONS = 4096,
    SPARE_DESCRIPTORS = 128, /* for the database, jobs and lingering sockets */
};

struct webapi {
    webapi_config config;
    struct MHD_Daemon *http;
    uv_poll_t events;
    uv_timer_t timeout;
    uv_idle_t again;
    uv_prepare_t before_wait;
    int open_handles;
    linger_pool *lingering;
    upload_budget uploads;
    exchange_commons commons;
    connection_list connections;
    unsigned max_connections;
};

typedef struct {
    exchange call;
    bool admitted;    /* its headers have been looked at */
    int64_t busy_ns;  /* in its route */
    bool body_unread; /* it was refused while the client may still be sending */
} request_state;

static int socket_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
}

static enum MHD_Result queue_reply(exchange *call)
{
    if (!call->response) {
        call->response = memory_require(MHD_create_response_from_buffer(
            call->reply.size, call->reply.data, MHD_RESPMEM_MUST_FREE));
        call->reply = (buffer){0};
    }
    char **headers = call->reply_headers.items;
    for (size_t i = 0; i < call->reply_headers.count; i += 2)
        MHD_add_response_header(call->response, headers[i], headers[i + 1]);
    enum MHD_Result queued = MHD_queue_response(call->connection, call->status, call->response);
    reply_nothing(call, call->status);
    return queued;
}

/* libmicrohttpd takes a reply only before a body or after it, and a chunked body need never end.
 * So this one goes straight to the socket, which the library is then told to close. */
static enum MHD_Result interrupt_with_reply(const exchange *call)
{
    CLEANUP(buffer_free) buffer wire = {0};
    buffer_printf(&wire, "HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Length: %zu\r\n",
                  call->status, MHD_get_reason_phrase_for(call->status), call->reply.size);
    char **headers = call->reply_headers.items;
    for (size_t i = 0; i < call->reply_headers.count; i += 2)
        buffer_printf(&wire, "%s: %s\r\n", headers[i], headers[i + 1]);
    buffer_printf(&wire, "\r\n%s", call->reply.data);
    send(socket_of(call->connection), wire.data, wire.size, MSG_NOSIGNAL);
    return MHD_NO;
}

static void refuse_size(exchange *call)
{
    reply_error(call, 413, "the request's body is over the limit of %zu bytes",
                call->max_body_bytes);
}

static enum MHD_Result on_headers(request_state *state, const char *method)
{
    exchange *call = &state->call;
    const char *length = exchange_header(call, "Content-Length");
    unsigned long long declared = length ? strtoull(length, NULL, 10) : 0;
    state->admitted = true;
    routes_admit(call, method);
    if (!call->status && declared > call->max_body_bytes)
        refuse_size(call);

    /* A reply at this point closes the connection, so one waits if no body is to be avoided. */
    state->body_unread = call->status && (declared || exchange_header(call, "Transfer-Encoding"));
    return state->body_unread ? queue_reply(call) : MHD_YES;
}

static enum MHD_Result on_body(webapi *self, request_state *state, const char *bytes, size_t size)
{
    exchange *call = &state->call;
    call->body_bytes += size;
    if (call->body_bytes > call->max_body_bytes) {
        refuse_size(call);
    } else if (call->spool_path) {
        if (file_write_fd(call->spool_fd, bytes, size))
            return MHD_YES;
        errmsg error;
        errmsg_set(&error, "cannot store the request's body: %m");
        reply_failure(call, &error);
    } else if (upload_budget_take(&self->uploads, call, size, call->body_bytes)) {
        buffer_append(&call->body, bytes, size);
        return MHD_YES;
    }
    state->body_unread = true;
    return interrupt_with_reply(call);
}

/* What it returns is kept for the request. */
static void *on_target(void *context, const char *target, struct MHD_Connection *connection)
{
    webapi *self = context;
    request_state *state = memory_alloc(1, sizeof *state);
    state->call = (exchange){.config = &self->config,
                             .commons = &self->commons,
                             .connection = connection,
                             .target = text_copy(target ? target : "")};
    return state;
}

/* Called once with the headers, once for each piece of the body, once at its end, and once more
 * after a background task. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *piece, size_t *piece_size, void **kept)
{
    (void)connection, (void)path, (void)version;
    webapi *self = context;
    request_state *state = *kept;
    if (!state->admitted)
        return on_headers(state, method);
    if (*piece_size) {
        size_t size = *piece_size;
        *piece_size = 0;
        return on_body(self, state, piece, size);
    }
    if (!state->call.status && !state->call.postponed) {
        int64_t start_ns = clock_now_ns();
        routes_answer(&state->call);
        state->busy_ns = clock_now_ns() - start_ns;
    }
    if (state->call.postponed)
        return MHD_YES;
    /* The reply to a change is never refused: the change is stored, and it may hold new tokens. */
    size_t size = state->call.reply.size;
    upload_budget_take(&self->uploads, &state->call, size,
                       text_among(method, "GET HEAD") ? size : 0);
    return queue_reply(&state->call);
}

static void on_request_ended(void *context, struct MHD_Connection *connection, void **kept,
                             enum MHD_RequestTerminationCode reason)
{
    (void)reason;
    webapi *self = context;
    AUTO_FREE request_state *state = TAKE(*kept);
    if (!state)
        return;
    if (state->body_unread)
        linger_hold(self->lingering, socket_of(connection));
    if (state->call.status)
        metrics_count(self->commons.counts, &state->call, state->busy_ns);
    streams_forget(self->commons.streams, &state->call);
    upload_budget_return(&self->uploads, &state->call);
    exchange_free(&state->call);
    open_connection *place =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (place)
        connections_renew(&self->connections, place, uv_now(self->timeout.loop));
}

static void on_connection(void *context, struct MHD_Connection *connection, void **place,
                          enum MHD_ConnectionNotificationCode event)
{
    webapi *self = context;
    self->commons.connections += event == MHD_CONNECTION_NOTIFY_STARTED ? 1 : -1;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *place =
            connections_add(&self->connections, socket_of(connection), uv_now(self->timeout.loop));
    else
        connections_remove(&self->connections, TAKE(*place));
}

/* Decoded, %00 would cut the text short and make it another name. As it stands it names nothing. */
static size_t unescape(void *context, struct MHD_Connection *connection, char *text)
{
    (void)context, (void)connection;
    return strstr(text, "%00") ? strlen(text) : MHD_http_unescape(text);
}

static void run_http(webapi *self);

static void on_timeout(uv_timer_t *timer)
{
    run_http(timer->data);
}

static void on_idle(uv_idle_t *idle)
{
    run_http(idle->data);
}

/* The library raises no event of its own for a connection that has been resumed. */
static void on_before_wait(uv_prepare_t *prepare)
{
    webapi *self = prepare->data;
    if (self->commons.resumed)
        uv_idle_start(&self->again, on_idle);
}

static void on_events(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    run_http(poll->data);
}

static unsigned connection_count(const webapi *self)
{
    return MHD_get_daemon_info(self->http, MHD_DAEMON_INFO_CURRENT_CONNECTIONS)->num_connections;
}

static void run_http(webapi *self)
{
    unsigned before = connection_count(self);
    self->commons.resumed = false;
    MHD_run(self->http);
    /* A library that has been at its limit listens again only in the run after one has closed. */
    MHD_UNSIGNED_LONG_LONG wait_ms = 0;
    bool due = connection_count(self) < before || MHD_get_timeout(self->http, &wait_ms) == MHD_YES;
    if (connection_count(self) >= self->max_connections) {
        int dropped_fd;
        uint64_t retry_ms =
            connections_make_room(&self->connections, uv_now(self->timeout.loop), &dropped_fd);
        streams_end_on(self->commons.streams, dropped_fd);
        wait_ms = due && wait_ms < retry_ms ? wait_ms : retry_ms;
        due = true;
    }
    uv_timer_stop(&self->timeout);
    uv_idle_stop(&self->again);
    if (due && wait_ms > 0)
        uv_timer_start(&self->timeout, on_timeout, wait_ms, 0);
    else if (due) /* a timer of 0 ms that restarts itself would keep jobs and signals waiting */
        uv_idle_start(&self->again, on_idle);
}

static unsigned connection_limit(void)
{
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    /* The usual soft limit of 1024 is for select(), which nothing here calls. */
    rlim_t wanted = MAX_CONNECTIONS + SPARE_DESCRIPTORS;
    struct rlimit raised = {files.rlim_max < wanted ? files.rlim_max : wanted, files.rlim_max};
    if (raised.rlim_cur > files.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        files = raised;
    if (files.rlim_cur >= MAX_CONNECTIONS + SPARE_DESCRIPTORS)
        return MAX_CONNECTIONS;
    unsigned available = (unsigned)files.rlim_cur;
    return available > 2 * SPARE_DESCRIPTORS ? available - SPARE_DESCRIPTORS : available / 2;
}

webapi *webapi_start(uv_loop_t *loop, int socket_fd, const webapi_config *config, errmsg *error)
{
    AUTO_FREE webapi *self = memory_alloc(1, sizeof *self);
    self->config = *config;
    self->max_connections = connection_limit();
    TAILQ_INIT(&self->connections);
    // clang-format off
    self->http = MHD_start_daemon(MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
                                  on_request, self,
                                  MHD_OPTION_URI_LOG_CALLBACK, on_target, self,
                                  MHD_OPTION_LISTEN_SOCKET, socket_fd,
                                  MHD_OPTION_NOTIFY_COMPLETED, on_request_ended, self,
                                  MHD_OPTION_NOTIFY_CONNECTION, on_connection, self,
                                  MHD_OPTION_UNESCAPE_CALLBACK, unescape, NULL,
                                  MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_TIMEOUT_S,
                                  MHD_OPTION_CONNECTION_LIMIT, self->max_connections,
                                  MHD_OPTION_END);
    // clang-format on
    if (!self->http) {
        errmsg_set(error, "cannot start the HTTP server: %m");
        return NULL;
    }
    int epoll_fd = MHD_get_daemon_info(self->http, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    int status = uv_poll_init(loop, &self->events, epoll_fd);
    if (status < 0) {
        errmsg_set(error, "cannot start the HTTP server: %s", uv_strerror(status));
        MHD_stop_daemon(self->http);
        return NULL;
    }
    uv_timer_init(loop, &self->timeout);
    uv_idle_init(loop, &self->again);
    uv_prepare_init(loop, &self->before_wait);
    uv_prepare_start(&self->before_wait, on_before_wait);
    self->events.data = self->timeout.data = self->again.data = self->before_wait.data = self;
    self->open_handles = 4;
    self->lingering = linger_start(loop);
    self->commons = (exchange_commons){.cache = cache_new(),
                                       .streams = streams_start(loop),
                                       .background = background_start(loop),
                                       .uploads = &self->uploads,
                                       .counts = metrics_new()};
    uv_poll_start(&self->events, UV_READABLE, on_events);
    uv_idle_start(&self->again, on_idle);
    return TAKE(self);
}

static void on_handle_closed(uv_handle_t *handle)
{
    webapi *self = handle->data;
    if (--self->open_handles == 0)
        free(self);
}

void webapi_reconfigure(webapi *self, const webapi_config *config)
{
    self->config = *config;
    cache_clear(self->commons.cache);
}

void webapi_notify(webapi *self, int64_t submission_id)
{
    if (submission_id)
        return streams_notify(self->commons.streams, submission_id);
    cache_clear(self->commons.cache);
    streams_notify_queue(self->commons.streams);
}

void webapi_stop(webapi *self)
{
    uv_close((uv_handle_t *)&self->events, on_handle_closed);
    uv_close((uv_handle_t *)&self->timeout, on_handle_closed);
    uv_close((uv_handle_t *)&self->again, on_handle_closed);
    uv_close((uv_handle_t *)&self->before_wait, on_handle_closed);
    /* The library cannot stop while a connection is suspended. */
    streams_end_all(self->commons.streams);
    background_stop(self->commons.background);
    MHD_stop_daemon(self->http);
    streams_stop(self->commons.streams);
    cache_free(self->commons.cache);
    free(self->commons.counts);
    linger_stop(self->lingering);
    upload_budget_free(&self->uploads);
}
