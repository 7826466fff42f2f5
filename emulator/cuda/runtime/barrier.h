/* __syncthreads(). Threads that have returned count as having arrived, as on a GPU. */
#pragma once

#include "emulator/cuda/runtime/running.h"

/* Returns how many threads voted yes. The lanes of a warp must come with the same `line`. */
int barrier_sync(int line, bool vote, const void *return_address);

/* PTX's bar.sync, or bar.arrive unless it `waits`. `threads` is 0 for the whole block. */
void barrier_named(uint32_t number, uint32_t threads, bool waits, const void *return_address);

/* For a block with live threads and none ready: lets them through the barrier, or ends the job
 * with the reason why they can never pass. */
void barrier_release(cuda_block *block);
