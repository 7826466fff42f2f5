/* The open connections, in order of how long each has gone without finishing a request. A byte now
 * and then defeats an idle timeout, so a full server makes room by dropping the first of them. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

typedef struct open_connection open_connection;

/* Starts with TAILQ_INIT. */
typedef TAILQ_HEAD(connection_list, open_connection) connection_list;

/* The entry lasts until it is removed, which must be before its socket is closed. */
open_connection *connections_add(connection_list *list, int socket_fd, uint64_t now_ms);
void connections_remove(connection_list *list, open_connection *self);

/* For a connection that has finished a request. */
void connections_renew(connection_list *list, open_connection *self, uint64_t now_ms);

/* Shuts down the oldest entry's socket if it has had a fair time, and leaves closing it to its
 * owner. Returns the milliseconds after which to ask again if there is still no room. `dropped_fd`
 * is that socket, or -1. */
uint64_t connections_make_room(connection_list *list, uint64_t now_ms, int *dropped_fd);
