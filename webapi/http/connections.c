#include "webapi/http/connections.h"

#include <sys/socket.h>

#include "common/memory.h"

/* Long enough that a burst of prompt clients waits its turn and loses nobody. */
enum { FAIR_MS = 3000 };

struct open_connection {
    TAILQ_ENTRY(open_connection) link;
    int socket_fd;
    uint64_t since_ms;
};

open_connection *connections_add(connection_list *list, int socket_fd, uint64_t now_ms)
{
    open_connection *self = memory_alloc(1, sizeof *self);
    *self = (open_connection){.socket_fd = socket_fd, .since_ms = now_ms};
    TAILQ_INSERT_TAIL(list, self, link);
    return self;
}

void connections_remove(connection_list *list, open_connection *self)
{
    TAILQ_REMOVE(list, self, link);
    free(self);
}

void connections_renew(connection_list *list, open_connection *self, uint64_t now_ms)
{
    self->since_ms = now_ms;
    TAILQ_REMOVE(list, self, link);
    TAILQ_INSERT_TAIL(list, self, link);
}

uint64_t connections_make_room(connection_list *list, uint64_t now_ms, int *dropped_fd)
{
    *dropped_fd = -1;
    const open_connection *first = TAILQ_FIRST(list);
    if (first && now_ms < first->since_ms + FAIR_MS)
        return first->since_ms + FAIR_MS - now_ms;
    if (first) {
        shutdown(first->socket_fd, SHUT_RDWR);
        *dropped_fd = first->socket_fd;
    }
    return FAIR_MS;
}
