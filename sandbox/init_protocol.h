/* What the judge and kjudge-init, the first process of a sandbox, say to each other.
 *
 * The judge sends an init_setup and then the files. Init answers STARTED, its child answers
 * STARTED too just before it becomes the payload, and init later says EXITED or SIGNALLED. When
 * the judge closes the socket, init ends every process and then itself.
 *
 * Where a payload joins from a fork server, init has no child of its own. The judge then passes the
 * payload's STARTED, which has its number in the sandbox, on to init. */
#pragma once

#include <linux/filter.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    INIT_SOCKET_FD = 3,
    PAYLOAD_CHANNEL_FD = 3,
    PAYLOAD_STACK_BYTES = 8 << 20,
    INIT_MAX_FILTER = 1024,
};

typedef struct {
    unsigned short length;
    struct sock_filter instructions[INIT_MAX_FILTER];
} init_filter;

/* Comes with the payload's channel, if it has one. */
typedef struct {
    uint64_t file_count;
    uint64_t max_threads; /* 0 for no limit */
    uint64_t max_file_bytes;
    bool mounts_tmp, mounts_proc, has_driver; /* see mounts.h */
    bool is_joined;                           /* see join.h */
    cpu_set_t cores;
    init_filter filter;
} init_setup;

/* Comes with the file, which is copied into the working folder. */
typedef struct {
    char name[512];
} init_file;

typedef enum { INIT_STARTED, INIT_FAILED, INIT_EXITED, INIT_SIGNALLED } init_event;

/* Init's own STARTED comes with the working folder and, for a payload that joins, with a pidfd of
 * init, its socket and its stdout. */
typedef struct {
    init_event event;
    int number; /* errno, exit status, signal or process */
    char step[56];
} init_news;
