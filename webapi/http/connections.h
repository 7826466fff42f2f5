/* The open connections, in order of how long each has gone without finishing a request. A byte now
 * and then defeats an idle timeout, so a full server makes room by dropping the first of them. */
#pragma once

#include <stdint.h>
#include <sys/queue.h>

typedef struct seat seat;

/* Starts with TAILQ_INIT. */
typedef TAILQ_HEAD(seat_list, seat) seat_list;

/* The seat lasts until it is left, which must be before its socket is closed. */
seat *seats_take(seat_list *list, int socket_fd, uint64_t now_ms);
void seats_leave(seat_list *list, seat *self);

/* For a connection that has finished a request. */
void seats_renew(seat_list *list, seat *self, uint64_t now_ms);

/* Shuts down the first seat's socket if it has had a fair time, and leaves closing it to its owner.
 * Returns the milliseconds after which to ask again if there is still no room. `dropped_fd` is that
 * socket, or -1. */
uint64_t seats_make_room(seat_list *list, uint64_t now_ms, int *dropped_fd);
