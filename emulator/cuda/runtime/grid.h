/* Runs a grid: one fibre for each thread, in an order that the seed decides.
 *
 * A block runs to its end before the next begins, and a warp runs as far ahead of the others as
 * the barriers let it, which is what shows a missing one. Only threads that poll memory are taken
 * off early, since they may be waiting for another warp or block. */
#pragma once

#include "emulator/cuda/runtime/running.h"

/* Returns when every thread has ended. The sizes are valid. */
void grid_run(const kjemu_kernel *kernel, kjemu_index grid, kjemu_index block);

/* Does not return to the running thread. */
void grid_end_thread(void);
