#include "emulator/cuda/runtime/schedule.h"

#include <stdlib.h>

#include "emulator/cuda/runtime/async.h"
#include "emulator/cuda/runtime/barrier.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/warp.h"

enum {
    /* Blocks are shuffled among so many neighbours. GPUs start them roughly in order, and kernels
     * that wait for earlier blocks rely on that. */
    BLOCK_WINDOW = 8,
    MAX_RESIDENT_BLOCKS = 512,
    WARP_SLICE_POLLS = 1 << 10,
    BLOCK_SLICE_POLLS = 1 << 12,
    HOPELESS_POLLS = 1 << 26,
};

running_state running;
kjemu_index threadIdx, blockIdx, blockDim, gridDim;

static fibre scheduler;
static uint64_t random_state;
static uint8_t lane_order[KJEMU_WARP_SIZE];
static int warp_polls, block_polls;
static uint64_t threads_left; /* of the grid */
static uint64_t grid_arrivals, grid_syncs;

void schedule_seed(uint64_t seed)
{
    random_state = seed;
}

static void shuffle(uint8_t *order, int count)
{
    for (int i = 0; i < count; i++) {
        random_state = random_state * 6364136223846793005U + 1442695040888963407U;
        int other = (int)((random_state >> 32) * (uint64_t)(i + 1) >> 32);
        order[i] = order[other];
        order[other] = (uint8_t)i;
    }
}

/* The warp has a ready lane. */
static fibre take_next_lane(cuda_warp *warp)
{
    unsigned lane;
    do
        lane = lane_order[++warp->turn % KJEMU_WARP_SIZE];
    while (!(warp->ready >> lane & 1));
    running.thread = &warp->lanes[lane];
    threadIdx = running.thread->index;
    return running.thread->context;
}

static void give_way(void)
{
    cuda_thread *self = running.thread;
    if (!running.warp->ready || warp_polls > WARP_SLICE_POLLS) {
        fibre_switch(&self->context, scheduler);
        return;
    }
    fibre next = take_next_lane(running.warp);
    if (running.thread != self)
        fibre_switch(&self->context, next);
}

void schedule_wait(uint32_t *waiting_set, const void *return_address)
{
    running.thread->return_address = return_address;
    running.warp->ready &= ~schedule_lane_bit(running.thread);
    *waiting_set |= schedule_lane_bit(running.thread);
    give_way();
}

void schedule_end_thread(void)
{
    async_end_thread();
    running.idle_polls = 0;
    threads_left--;
    running.warp->live &= ~schedule_lane_bit(running.thread);
    uint32_t ended = 0;
    schedule_wait(&ended, NULL);
}

static void run_thread(void)
{
    running.kernel->run(running.kernel->arguments);
    schedule_end_thread();
}

static bool can_all_be_resident(void)
{
    return schedule_volume(gridDim) <= MAX_RESIDENT_BLOCKS &&
           schedule_volume(gridDim) * schedule_volume(blockDim) <= KJEMU_RESIDENT_THREADS;
}

void kjemu_poll(void)
{
    if (!running.thread)
        return;
    if (++running.idle_polls > HOPELESS_POLLS) {
        if (!can_all_be_resident())
            report_unsupported("blocks that wait for each other, in a grid of more than %d threads "
                               "or %d blocks, in kernel %s",
                               KJEMU_RESIDENT_THREADS, MAX_RESIDENT_BLOCKS, running.kernel->name);
        report_fault("waits for ever: no thread that is left changes the memory that it polls");
    }
    warp_polls++;
    block_polls++;
    give_way();
}

void schedule_spin(void)
{
    /* The warp's turn ends once each lane has had about one look. */
    warp_polls += WARP_SLICE_POLLS / KJEMU_WARP_SIZE;
    kjemu_poll();
}

void kjemu_sync_grid(void)
{
    if (!can_all_be_resident())
        report_unsupported("a barrier across more than %d threads or %d blocks",
                           KJEMU_RESIDENT_THREADS, MAX_RESIDENT_BLOCKS);
    uint64_t begun = grid_syncs;
    grid_arrivals++;
    running.idle_polls = 0;
    while (grid_syncs == begun && grid_arrivals < threads_left)
        kjemu_poll();
    if (grid_syncs == begun) {
        grid_arrivals = 0;
        grid_syncs++;
    }
    kjemu_sync_block(0, false, NULL);
}

static void run_warp(cuda_warp *warp)
{
    running.warp = warp;
    for (warp_polls = 0; warp->ready && warp_polls <= WARP_SLICE_POLLS;) {
        fibre_switch(&scheduler, take_next_lane(warp));
        running.thread = NULL;
        warp_complete_collectives(warp);
    }
}

/* False if the block has used up its turn before its end. */
static bool run_block(cuda_block *block)
{
    running.block = block;
    blockIdx = block->index;
    block->synced_at = ++running.clock;
    for (block_polls = 0; block_polls <= BLOCK_SLICE_POLLS;) {
        uint8_t order[KJEMU_MAX_THREADS / KJEMU_WARP_SIZE] = {0};
        shuffle(order, running.warp_count);
        uint32_t live = 0, ready = 0;
        for (int i = 0; i < running.warp_count; i++) {
            cuda_warp *warp = &block->warps[order[i]];
            run_warp(warp);
            live |= warp->live;
            ready |= warp->ready;
        }
        if (!live)
            return true;
        if (!ready)
            barrier_release(block);
    }
    return false;
}

static cuda_block *create_block(size_t seat, uint64_t number)
{
    int threads = (int)schedule_volume(blockDim);
    cuda_block *block = report_unless_allocated(
        calloc(1, sizeof *block + (size_t)running.warp_count * sizeof *block->warps));
    block->index = schedule_index(gridDim, number);
    block->started_at = ++running.clock;
    for (int i = 0; i < threads; i++) {
        cuda_warp *warp = &block->warps[i / KJEMU_WARP_SIZE];
        cuda_thread *thread = &warp->lanes[i % KJEMU_WARP_SIZE];
        thread->number = i;
        thread->index = schedule_index(blockDim, (uint64_t)i);
        thread->context = fibre_create(seat * (size_t)threads + (size_t)i, run_thread);
        warp->ready = warp->live |= schedule_lane_bit(thread);
    }
    shared_reset();
    return block;
}

static uint64_t next_block_number(uint64_t started)
{
    static uint8_t order[BLOCK_WINDOW];
    uint64_t place = started % BLOCK_WINDOW, left = schedule_volume(gridDim) - started;
    if (place == 0)
        shuffle(order, left < BLOCK_WINDOW ? (int)left : BLOCK_WINDOW);
    return started - place + order[place];
}

/* Returns NULL once the block has ended. */
static cuda_block *take_turn(cuda_block *block)
{
    if (block->saved) {
        shared_restore(block->saved);
        /* The record of accesses may have become another block's. */
        block->started_at = 0;
    }
    if (run_block(block)) {
        free(block);
        return NULL;
    }
    block->saved = shared_save();
    return block;
}

void schedule_grid(const kjemu_kernel *kernel, kjemu_index grid, kjemu_index block)
{
    gridDim = grid;
    blockDim = block;
    running.kernel = kernel;
    running.warp_count = (int)(schedule_volume(block) + KJEMU_WARP_SIZE - 1) / KJEMU_WARP_SIZE;
    threads_left = schedule_volume(grid) * schedule_volume(block);
    size_t seats = KJEMU_RESIDENT_THREADS / schedule_volume(block), used_seats = 1;
    seats = seats < MAX_RESIDENT_BLOCKS ? seats : MAX_RESIDENT_BLOCKS;

    cuda_block *resident[MAX_RESIDENT_BLOCKS] = {0};
    for (uint64_t started = 0, seat = 0; threads_left;) {
        if (!resident[seat] && started < schedule_volume(grid)) {
            if (used_seats == 1)
                shuffle(lane_order, KJEMU_WARP_SIZE);
            resident[seat] = create_block(seat, next_block_number(started++));
        }
        if (resident[seat])
            resident[seat] = take_turn(resident[seat]);
        /* A block that polls makes room for one more. */
        if (resident[seat] && seat + 1 == used_seats && used_seats < seats &&
            started < schedule_volume(grid))
            used_seats++;
        seat = (seat + 1) % used_seats;
    }
}
