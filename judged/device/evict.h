/* Removes memory from every cache of every core, so that each call starts as cold as the last. */
#pragma once

#include <stddef.h>

/* On the calling thread. `start` is aligned to a cache line. */
void evict_range(const void *start, size_t size);

/* The same, on all cores if there is much. */
void evict_in_parallel(const void *start, size_t size);
