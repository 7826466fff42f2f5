#include "webapi/http/linger.h"

#include <fcntl.h>

#include "common/memory.h"

enum { MAX_SOCKETS = 32, HOLD_MS = 10000, SWEEP_MS = 1000 };

typedef struct {
    uv_tcp_t socket;
    uint64_t until_ms; /* 0 while the slot is free */
} held_socket;

struct linger_pool {
    uv_timer_t sweep;
    size_t open_handles;
    held_socket held[MAX_SOCKETS];
    char sink[65536];
};

static void on_handle_closed(uv_handle_t *handle)
{
    linger_pool *self = handle->data;
    if (handle->type == UV_TCP)
        ((held_socket *)handle)->until_ms = 0;
    if (--self->open_handles == 0)
        free(self);
}

static void drop(uv_handle_t *handle)
{
    if (!uv_is_closing(handle))
        uv_close(handle, on_handle_closed);
}

static void drop_due(linger_pool *self, uint64_t now_ms)
{
    for (held_socket *slot = self->held; slot < self->held + MAX_SOCKETS; slot++) {
        if (slot->until_ms && slot->until_ms <= now_ms)
            drop((uv_handle_t *)&slot->socket);
    }
}

static void on_sweep(uv_timer_t *timer)
{
    linger_pool *self = timer->data;
    drop_due(self, uv_now(timer->loop));
    if (self->open_handles == 1)
        uv_timer_stop(timer);
}

static void lend_sink(uv_handle_t *handle, size_t wanted, uv_buf_t *space)
{
    (void)wanted;
    linger_pool *self = handle->data;
    *space = uv_buf_init(self->sink, sizeof self->sink);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *space)
{
    (void)space;
    if (size < 0)
        drop((uv_handle_t *)stream);
}

linger_pool *linger_start(uv_loop_t *loop)
{
    linger_pool *self = memory_alloc(1, sizeof *self);
    uv_timer_init(loop, &self->sweep);
    self->sweep.data = self;
    self->open_handles = 1;
    return self;
}

void linger_hold(linger_pool *self, int socket_fd)
{
    held_socket *slot = self->held;
    while (slot < self->held + MAX_SOCKETS && slot->until_ms)
        slot++;
    int fd = slot < self->held + MAX_SOCKETS ? fcntl(socket_fd, F_DUPFD_CLOEXEC, 3) : -1;
    if (fd < 0)
        return;

    uv_tcp_init(self->sweep.loop, &slot->socket);
    slot->socket.data = self;
    slot->until_ms = uv_now(self->sweep.loop) + HOLD_MS;
    self->open_handles++;
    if (uv_tcp_open(&slot->socket, fd) < 0)
        close(fd);
    if (uv_read_start((uv_stream_t *)&slot->socket, lend_sink, on_read) < 0)
        drop((uv_handle_t *)&slot->socket);
    if (!uv_is_active((uv_handle_t *)&self->sweep))
        uv_timer_start(&self->sweep, on_sweep, SWEEP_MS, SWEEP_MS);
}

void linger_stop(linger_pool *self)
{
    drop_due(self, UINT64_MAX);
    drop((uv_handle_t *)&self->sweep);
}
