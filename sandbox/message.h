/* Datagrams that carry descriptors, between the judge and the programs that it puts in a sandbox.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum { MESSAGE_MAX_FDS = 4 };

typedef struct {
    int fds[MESSAGE_MAX_FDS]; /* closed on exec; -1 where none came */
    pid_t sender;             /* as the receiver numbers it; needs SO_PASSCRED */
} message_extras;

/* False leaves the cause in errno. */
bool message_send(int socket, const void *bytes, size_t size, const int *fds, int fd_count);

/* False unless a message of just that size came. */
bool message_receive(int socket, void *bytes, size_t size, message_extras *extras);
