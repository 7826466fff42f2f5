/* Counts what runs in a sandbox, from the host's /proc. It needs no cgroup. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/errmsg.h"

typedef struct {
    size_t threads;
    size_t awake;        /* threads that are neither stopped nor dead */
    int64_t awake_ns;    /* when the last of those was seen */
    uint64_t roll;       /* a hash of which threads there are */
    size_t memory_bytes; /* resident, swapped and in page tables */
} census;

/* Of every descendant of `init`. Gives up counting once past `max_threads`. With `stop_awake`,
 * sends SIGSTOP to each thread found awake: a process's own goes to one thread only, which may be
 * in no state to act on it. */
bool census_take(pid_t init, size_t max_threads, bool stop_awake, census *result, errmsg *error);
