/* Closing a socket with unread input resets it, and a client that is still sending a refused body
 * then sees a broken pipe in place of the reason. So such a socket stays open a little longer, and
 * what arrives on it is thrown away. */
#pragma once

#include <uv.h>

typedef struct linger_pool linger_pool;

linger_pool *linger_start(uv_loop_t *loop);

/* Holds a duplicate of the socket until the client closes it or a few seconds pass. Does nothing if
 * many are held already. */
void linger_hold(linger_pool *self, int socket_fd);

/* Closes them all. It is freed as the loop goes on to run. */
void linger_stop(linger_pool *self);
