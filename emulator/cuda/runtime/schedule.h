/* Switches between the lanes of a warp, in an order that the seed decides. */
#pragma once

#include "emulator/cuda/runtime/running.h"

void schedule_seed(uint64_t seed);

/* Fills `order` with the numbers below `count`. */
void schedule_shuffle(uint8_t *order, int count);
void schedule_shuffle_lanes(void);

/* Whether the running warp has a lane that is ready, and some of its turn left. */
bool schedule_can_go_on(void);

/* Runs that warp's lanes for as long as it can go on. */
void schedule_run_lanes(void);

/* Takes the running thread off until something makes it ready again. */
void schedule_wait(uint32_t *waiting_set, const void *return_address);

/* As kjemu_poll, for a thread that is known to wait for another of its block. */
void schedule_spin(void);
