#include "emulator/cuda/runtime/grid.h"

#include <stdlib.h>

#include "emulator/cuda/runtime/async.h"
#include "emulator/cuda/runtime/barrier.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/schedule.h"
#include "emulator/cuda/runtime/shared.h"
#include "emulator/cuda/runtime/warp.h"

enum {
    /* Blocks are shuffled among so many neighbours. GPUs start them roughly in order, and kernels
     * that wait for earlier blocks rely on that. */
    BLOCK_WINDOW = 8,
    BLOCK_SLICE_POLLS = 1 << 12,
};

static uint64_t threads_left; /* of the grid */
static uint64_t grid_arrivals, grid_syncs;

void grid_end_thread(void)
{
    async_end_thread();
    running.idle_polls = 0;
    threads_left--;
    running.warp->live &= ~running_lane_bit(running.thread);
    uint32_t ended = 0;
    schedule_wait(&ended, NULL);
}

static void run_thread(void)
{
    running.kernel->run(running.kernel->arguments);
    grid_end_thread();
}

void kjemu_sync_grid(void)
{
    if (!running_can_all_be_resident())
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
    for (running.warp_polls = 0; schedule_can_go_on();) {
        schedule_run_lanes();
        warp_complete_collectives(warp);
    }
}

/* False if the block has used up its turn before its end. */
static bool run_block(cuda_block *block)
{
    running.block = block;
    blockIdx = block->index;
    block->synced_at = ++running.clock;
    for (running.block_polls = 0; running.block_polls <= BLOCK_SLICE_POLLS;) {
        uint8_t order[KJEMU_MAX_THREADS / KJEMU_WARP_SIZE] = {0};
        schedule_shuffle(order, running.warp_count);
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
    int threads = (int)running_volume(blockDim);
    cuda_block *block = report_unless_allocated(
        calloc(1, sizeof *block + (size_t)running.warp_count * sizeof *block->warps));
    block->index = running_index(gridDim, number);
    block->started_at = ++running.clock;
    for (int i = 0; i < threads; i++) {
        cuda_warp *warp = &block->warps[i / KJEMU_WARP_SIZE];
        cuda_thread *thread = &warp->lanes[i % KJEMU_WARP_SIZE];
        thread->number = i;
        thread->index = running_index(blockDim, (uint64_t)i);
        thread->context = fibre_create(seat * (size_t)threads + (size_t)i, run_thread);
        if (!thread->context)
            report_unsupported("%zu blocks at once on this host (%m)", seat + 1);
        warp->ready = warp->live |= running_lane_bit(thread);
    }
    shared_reset();
    return block;
}

static uint64_t next_block_number(uint64_t started)
{
    static uint8_t order[BLOCK_WINDOW];
    uint64_t place = started % BLOCK_WINDOW, left = running_volume(gridDim) - started;
    if (place == 0)
        schedule_shuffle(order, left < BLOCK_WINDOW ? (int)left : BLOCK_WINDOW);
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

void grid_run(const kjemu_kernel *kernel, kjemu_index grid, kjemu_index block)
{
    gridDim = grid;
    blockDim = block;
    running.kernel = kernel;
    running.warp_count = (int)(running_volume(block) + KJEMU_WARP_SIZE - 1) / KJEMU_WARP_SIZE;
    threads_left = running_volume(grid) * running_volume(block);
    size_t seats = KJEMU_RESIDENT_THREADS / running_volume(block), used_seats = 1;
    seats = seats < MAX_RESIDENT_BLOCKS ? seats : MAX_RESIDENT_BLOCKS;

    cuda_block *resident[MAX_RESIDENT_BLOCKS] = {0};
    for (uint64_t started = 0, seat = 0; threads_left;) {
        if (!resident[seat] && started < running_volume(grid)) {
            if (used_seats == 1)
                schedule_shuffle_lanes();
            resident[seat] = create_block(seat, next_block_number(started++));
        }
        if (resident[seat])
            resident[seat] = take_turn(resident[seat]);
        /* A block that polls makes room for one more. */
        if (resident[seat] && seat + 1 == used_seats && used_seats < seats &&
            started < running_volume(grid))
            used_seats++;
        seat = (seat + 1) % used_seats;
    }
}
