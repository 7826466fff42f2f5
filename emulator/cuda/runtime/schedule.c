#include "emulator/cuda/runtime/schedule.h"

#include "emulator/cuda/runtime/report.h"

enum { WARP_SLICE_POLLS = 1 << 10, HOPELESS_POLLS = 1 << 26 };

static fibre scheduler;
static uint64_t random_state;
static uint8_t lane_order[KJEMU_WARP_SIZE];

void schedule_seed(uint64_t seed)
{
    random_state = seed;
}

void schedule_shuffle(uint8_t *order, int count)
{
    for (int i = 0; i < count; i++) {
        random_state = random_state * 6364136223846793005U + 1442695040888963407U;
        int other = (int)((random_state >> 32) * (uint64_t)(i + 1) >> 32);
        order[i] = order[other];
        order[other] = (uint8_t)i;
    }
}

void schedule_shuffle_lanes(void)
{
    schedule_shuffle(lane_order, KJEMU_WARP_SIZE);
}

bool schedule_can_go_on(void)
{
    return running.warp->ready && running.warp_polls <= WARP_SLICE_POLLS;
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

void schedule_run_lanes(void)
{
    fibre_switch(&scheduler, take_next_lane(running.warp));
    running.thread = NULL;
}

static void give_way(void)
{
    cuda_thread *self = running.thread;
    if (!schedule_can_go_on()) {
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
    running.warp->ready &= ~running_lane_bit(running.thread);
    *waiting_set |= running_lane_bit(running.thread);
    give_way();
}

void kjemu_poll(void)
{
    if (!running.thread)
        return;
    if (++running.idle_polls > HOPELESS_POLLS) {
        if (!running_can_all_be_resident())
            report_unsupported("blocks that wait for each other, in a grid of more than %d threads "
                               "or %d blocks, in kernel %s",
                               KJEMU_RESIDENT_THREADS, MAX_RESIDENT_BLOCKS, running.kernel->name);
        report_fault("waits for ever: no thread that is left changes the memory that it polls");
    }
    running.warp_polls++;
    running.block_polls++;
    give_way();
}

void schedule_spin(void)
{
    /* The warp's turn ends once each lane has had about one look. */
    running.warp_polls += WARP_SLICE_POLLS / KJEMU_WARP_SIZE;
    kjemu_poll();
}
