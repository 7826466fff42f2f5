/* A barrier object in shared memory, which cuda::barrier and cuda::pipeline are built on. A phase
 * completes when its arrivals have come and no bytes are expected. Each function ends the job if
 * the object is misused. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void mbarrier_init(void *barrier, uint32_t count);
void mbarrier_invalidate(void *barrier);

/* Returns the parity of the phase. One that `drops` out is not expected in later phases. */
bool mbarrier_arrive(void *barrier, uint32_t count, bool drops);

/* Negative for bytes that have come. */
void mbarrier_expect_bytes(void *barrier, int64_t bytes);

/* The running thread's asynchronous copies so far land once a thread sees this phase complete. */
void mbarrier_track_copies(void *barrier);

/* Whether the phase of that parity has completed. Other threads may run meanwhile. */
bool mbarrier_test(void *barrier, bool parity);
