/* Allocation that cannot fail, and resources freed by scope. */
#pragma once

#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CLEANUP(function) __attribute__((cleanup(function)))

/* Zeroed. Running out of memory ends the process with the status of a judge's failure. */
void *memory_alloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *block, size_t count, size_t size) __attribute__((returns_nonnull));

/* Returns what another allocator gave, ending the process in the same way if that is NULL. */
void *memory_require(void *block) __attribute__((returns_nonnull));

static inline void memory_free_at(void *address)
{
    free(*(void **)address);
}

static inline void memory_close_at(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

#define AUTO_FREE CLEANUP(memory_free_at)
#define AUTO_CLOSE CLEANUP(memory_close_at)

/* Hands a scoped resource over to a new owner. */
#define TAKE(pointer)                                                                              \
    __extension__({                                                                                \
        __typeof__(pointer) taken = (pointer);                                                     \
        (pointer) = NULL;                                                                          \
        taken;                                                                                     \
    })

static inline int memory_take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}
