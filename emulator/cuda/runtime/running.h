/* The threads, warps and blocks of the grid that is running. */
#pragma once

#include "emulator/cuda/runtime/fibre.h"

#define EACH_LANE(lane, lanes)                                                                     \
    for (uint32_t left_##lane = (lanes), lane;                                                     \
         left_##lane && (lane = (uint32_t)__builtin_ctz(left_##lane), true);                       \
         left_##lane &= left_##lane - 1)

typedef struct {
    fibre context;
    kjemu_index index;
    int number; /* in its block */

    /* What it waits in, or last did. */
    const void *return_address;
    kjemu_collective operation;
    uint32_t mask;
    int argument; /* at a block's barrier, the source line */
    uint64_t value, result;

    struct async_queue *copies;
} cuda_thread;

typedef struct {
    cuda_thread lanes[KJEMU_WARP_SIZE];
    /* Sets of lanes. A live one is in exactly one of the other three. */
    uint32_t live, ready, in_collective, at_barrier;
    uint32_t synced_at;
    unsigned turn; /* a place in the order of lanes */
} cuda_warp;

enum { NAMED_BARRIERS = 16, MAX_RESIDENT_BLOCKS = 512 };

typedef struct {
    uint32_t arrived, releases;
} named_barrier;

typedef struct {
    kjemu_index index;
    named_barrier named[NAMED_BARRIERS];
    uint32_t started_at, synced_at;
    int voters, yes_votes; /* at the last barrier */
    /* Two threads that left a barrier together from different lines, if any have. */
    cuda_thread astray[2];
    struct shared_copy *saved; /* while another block runs */
    cuda_warp warps[];
} cuda_block;

typedef struct {
    cuda_thread *thread; /* NULL in host code */
    cuda_warp *warp;
    cuda_block *block;
    const kjemu_kernel *kernel;
    int warp_count;
    uint32_t clock;              /* ticks whenever threads meet */
    int warp_polls, block_polls; /* in their present turns */
    uint64_t idle_polls;         /* since memory last changed or a thread ended */
} running_state;

extern running_state running;

/* The submission reads these. */
extern __attribute__((visibility("default"))) kjemu_index threadIdx, blockIdx, blockDim, gridDim;

static inline uint64_t running_volume(kjemu_index size)
{
    return (uint64_t)size.x * size.y * size.z;
}

static inline kjemu_index running_index(kjemu_index size, uint64_t number)
{
    return (kjemu_index){(unsigned)(number % size.x), (unsigned)(number / size.x % size.y),
                         (unsigned)(number / size.x / size.y)};
}

static inline uint32_t running_lane_bit(const cuda_thread *thread)
{
    return 1U << thread->number % KJEMU_WARP_SIZE;
}

static inline bool running_can_all_be_resident(void)
{
    return running_volume(gridDim) <= MAX_RESIDENT_BLOCKS &&
           running_volume(gridDim) * running_volume(blockDim) <= KJEMU_RESIDENT_THREADS;
}
