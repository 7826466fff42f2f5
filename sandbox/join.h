/* libkjudge-join.so: the loop of a fork server, and what the judge says to it. See fork_server.h.
 *
 * For each connection it forks. The fork sends a join_greeting. It receives a join_identity, with
 * the last three descriptors that a fresh sandbox's init has sent; and then the init_setup, with
 * the channel. From there on it speaks on init's socket, as init's own child would.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

enum {
    JOIN_LISTENER_FD = 3,
    JOIN_OWNER_FD = 4, /* hangs up when the server is no longer wanted */
    JOIN_NOBODY = 65534,
    JOIN_MAX_GROUPS = 8,
    /* After this long a server ends, which frees its memory and lets an upgrade take effect. */
    JOIN_LIFETIME_S = 1800,
};

typedef struct {
    char refusal[256]; /* empty if it will join */
} join_greeting;

/* The groups to keep when root becomes the user nobody. */
typedef struct {
    size_t group_count;
    gid_t groups[JOIN_MAX_GROUPS];
} join_identity;

typedef enum { JOIN_JOINED, JOIN_EXPIRED, JOIN_ABANDONED } join_result;

/* Returns JOINED in each fork, once it is a sandbox's payload and confined; and one of the others
 * in the server, at its end. Requires a process with one thread. */
join_result join_serve(const char *refusal);
