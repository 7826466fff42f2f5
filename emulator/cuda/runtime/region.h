/* Device memory. Each buffer and each __shared__ variable lies alone in the middle of 8 GB of
 * address space, so an address alone tells which one a stray access was meant for. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "emulator/cuda/runtime/report.h"

enum { REGION_SPAN_BITS = 33, REGION_MAX_COUNT = 2048 };

/* Bytes of this are NaN in every floating-point type. */
enum { REGION_POISON = 0xff };

typedef enum {
    REGION_UNUSED,
    REGION_FREED,
    REGION_INPUT,
    REGION_DEVICE,
    REGION_MAPPED, /* host code may use it too */
    REGION_SHARED,
} region_kind;

typedef struct {
    char *start;
    size_t unchecked_bytes[2]; /* what a thread may read, and write, with no further question */
    size_t bytes;
    size_t element_bytes; /* 0 if unknown */
    region_kind kind;
    bool is_argument;
    char name[80];
    struct shared_variable *shared;
} region;

extern region regions[REGION_MAX_COUNT];
extern char *region_arena;
extern size_t region_count;

bool region_start(void);

/* Ends the job if there is no room. */
region *region_create(region_kind kind, const char *name, size_t bytes)
    __attribute__((returns_nonnull));
void region_free(region *self);

/* "element 3 of x", or "byte 6 of x" where that is no whole element. */
phrase region_place(const region *place, ptrdiff_t offset);

/* NULL for host memory. */
static inline region *region_of(const void *address)
{
    size_t index = ((uintptr_t)address - (uintptr_t)region_arena) >> REGION_SPAN_BITS;
    return index < region_count ? &regions[index] : NULL;
}
