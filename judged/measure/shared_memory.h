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
} area;

typedef enum { AREA_PRIVATE, AREA_READ_BY_OTHERS, AREA_WRITTEN_BY_OTHERS } area_access;

/* The room of a shared one cannot be changed, so no access of the judge's can fault. Release it
 * even after a failure. */
bool area_make(area *self, size_t room, area_access access, errmsg *error);
void area_release(area *self);

/* Makes the pages up to `end`, or to the end of the room, on every core. */
void area_fill(area *self, size_t end);

/* Zeros what exists of that range, on every core. */
void area_clear(const area *self, size_t begin, size_t end);
