/* Shuffles, votes, reductions and matrix products. As on Volta and later, one completes when every
 * lane of its mask that has not returned waits in one of the same kind with the same mask. */
#pragma once

#include "emulator/cuda/runtime/schedule.h"

/* Gives results to the lanes whose collective is complete, and makes them ready. */
void warp_complete_collectives(cuda_warp *warp);

/* For a warp with a lane in a collective that can never complete. */
void warp_report_deadlock(const cuda_warp *warp) __attribute__((noreturn));
