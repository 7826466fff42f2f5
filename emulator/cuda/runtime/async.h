/* Asynchronous copies to shared memory. Each lands as late as it may, so a missing wait shows. */
#pragma once

#include <stddef.h>

/* As kjemu_async_copy. */
void async_copy(void *to, const void *from, size_t bytes, size_t zero_bytes,
                const void *return_address);

/* Puts a mark behind the running thread's copies. */
void async_mark(const void *mark);

/* Lands the copies before that mark, in every thread of the running block. */
void async_land_marked(const void *mark);

/* Lands the running thread's remaining copies. */
void async_end_thread(void);
