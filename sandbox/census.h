/* Counts what runs in a sandbox, from the host's /proc. It needs no cgroup. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/errmsg.h"

typedef struct {
    size_t threads;
    size_t awake;        /* threads that are neither stopped nor dead */
    uint64_t roll;       /* a hash of which threads there are */
    size_t memory_bytes; /* resident, swapped and in page tables */
} census;

/* Of every descendant of `init`. Gives up counting once past `max_threads`. */
bool census_take(pid_t init, size_t max_threads, census *result, errmsg *error);
