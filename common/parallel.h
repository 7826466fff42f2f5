/* The judge's own threads. They can be sent to sleep, where OpenMP's would spin on the cores that a
 * kernel is about to be timed on. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

typedef void parallel_body(void *context, int64_t begin, int64_t end);

/* Starts a thread on each core that the caller may run on, but the first. Call it before narrowing
 * the caller's own affinity; otherwise the first loop does it. */
void parallel_start(void);

/* Covers 0..count with calls to `body`, each for at most `grain` items and beginning at a multiple
 * of it, and returns when all have. A grain below 1 counts as 1. For one thread at a time; a body
 * must not call it. */
void parallel_for(int64_t count, int64_t grain, parallel_body *body, void *context);

/* After a loop the threads stay awake for a moment, for the next. This ends that at once. */
void parallel_rest(void);

/* Once the flag is set, the calling thread's loops leave out whatever they have not begun. */
void parallel_give_up_when(const atomic_bool *flag);
