/* A stretch of memory for tensors. Its pages are made only as they are asked for, so it can have
 * room for a larger case at no cost. */
#pragma once

#include <stddef.h>

#include "common/errmsg.h"

/* Starts as {0}. */
typedef struct {
    char *start;
    int fd; /* if there is a start; -1 for memory that is not shared */
    size_t room;
    size_t filled; /* the pages up to here exist; those beyond will come as zeros */
    size_t size;   /* the part in use */
} shared_memory;

typedef enum {
    MEMORY_PRIVATE,
    MEMORY_READ_BY_OTHERS,
    MEMORY_WRITTEN_BY_OTHERS
} shared_memory_access;

/* The room of a shared one cannot be changed, so no access of the judge's can fault. Release it
 * even after a failure. */
bool shared_memory_make(shared_memory *self, size_t room, shared_memory_access access,
                        errmsg *error);
void shared_memory_release(shared_memory *self);

/* Makes the pages up to `end`, or to the end of the room, on every core. */
void shared_memory_fill(shared_memory *self, size_t end);

/* Zeros what exists of that range, on every core. */
void shared_memory_clear(const shared_memory *self, size_t begin, size_t end);

/* Of a shared one: whether a page in that range has been read or written, and making it as if none
 * had. Both take whole pages. */
bool shared_memory_is_touched(const shared_memory *self, size_t begin, size_t size);
void shared_memory_discard(const shared_memory *self, size_t begin, size_t size);
