/* Shuffles, votes, reductions and matrix products. As on Volta and later, one completes when every
 * lane of its mask that has not returned waits in one of the same kind with the same mask. */
#pragma once

#include "emulator/cuda/runtime/running.h"

/* Ends the job if the card's warps are wider than the emulator's. `what` depends on their size. */
void warp_require_usual_size(const char *what);

/* As kjemu_warp. */
uint64_t warp_collective(kjemu_collective operation, unsigned mask, uint64_t value, int argument,
                         const void *return_address);

/* The first member of one lane's part in an instruction that needs all 32. */
typedef struct warp_task {
    void (*run)(struct warp_task *const *lanes); /* once, for them all; may be NULL */
    const char *name;                            /* at one address for each instruction */
} warp_task;

void warp_run_together(warp_task *own, const void *return_address);

/* Gives results to the lanes whose collective is complete, and makes them ready. */
void warp_complete_collectives(cuda_warp *warp);

/* For a warp with a lane in a collective that can never complete. */
void warp_report_deadlock(const cuda_warp *warp) __attribute__((noreturn));
