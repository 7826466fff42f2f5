/* __syncthreads(). Threads that have returned count as having arrived, as on a GPU. */
#pragma once

#include "emulator/cuda/runtime/schedule.h"

/* For a block with live threads and none ready: lets them through the barrier, or ends the job
 * with the reason why they can never pass. */
void barrier_release(cuda_block *block);
