#include "emulator/cuda/runtime/warp.h"

#include <limits.h>

#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/schedule.h"

static const char *name_of(kjemu_collective operation)
{
    static const char *const names[] = {
        [KJEMU_SYNC] = "__syncwarp() or a wmma load or store",
        [KJEMU_SHUFFLE] = "a shuffle",
        [KJEMU_BALLOT] = "a vote",
        [KJEMU_MATCH] = "a match",
        [KJEMU_ADD... KJEMU_XOR] = "a warp reduction",
        [KJEMU_MMA] = "mma_sync",
        [KJEMU_TASK] = "a matrix instruction",
        [KJEMU_ACTIVE] = "__activemask()",
    };
    return names[operation];
}

void warp_require_usual_size(const char *what)
{
    const kjemu_card *card = running.kernel->card;
    if (card->warp_size != KJEMU_WARP_SIZE)
        report_unsupported("%s in the %d-thread waves of %s", what, card->warp_size, card->name);
}

uint64_t warp_collective(kjemu_collective operation, unsigned mask, uint64_t value, int argument,
                         const void *return_address)
{
    cuda_thread *self = running.thread;
    if (!self)
        report_fault("calls %s, which only a kernel can", name_of(operation));
    warp_require_usual_size(name_of(operation));
    if (!(mask & running_lane_bit(self)))
        report_fault("calls %s with the mask 0x%08x, which leaves out its own lane, %d",
                     name_of(operation), mask, self->number % KJEMU_WARP_SIZE);
    self->operation = operation;
    self->mask = mask;
    self->value = value;
    self->argument = argument;
    schedule_wait(&running.warp->in_collective, return_address);
    return self->result;
}

uint64_t kjemu_warp(kjemu_collective operation, unsigned mask, uint64_t value, int argument)
{
    return warp_collective(operation, mask, value, argument, __builtin_return_address(0));
}

void warp_run_together(warp_task *own, const void *return_address)
{
    warp_collective(KJEMU_TASK, UINT32_MAX, (uintptr_t)own, 0, return_address);
}

static uint64_t read_lane(const cuda_warp *warp, uint32_t group, const cuda_thread *reader)
{
    if (group >> reader->argument & 1)
        return warp->lanes[reader->argument].value;
    if (!report_has_hint[HINT_ABSENT_LANE])
        report_hint(HINT_ABSENT_LANE,
                    "%s shuffles%s from lane %d, which takes no part; the value is undefined, and "
                    "the emulator gives NaN",
                    report_thread(reader->number).text, report_line(reader->return_address).text,
                    reader->argument);
    return UINT64_MAX;
}

static uint32_t lanes_with_value(const cuda_warp *warp, uint32_t group, uint64_t value)
{
    uint32_t found = 0;
    EACH_LANE(lane, group)
    found |= (uint32_t)(warp->lanes[lane].value == value) << lane;
    return found;
}

static uint64_t combine(kjemu_collective operation, uint64_t a, uint64_t b)
{
    switch (operation) {
    case KJEMU_ADD:
        return a + b;
    case KJEMU_MIN:
        return (int64_t)a < (int64_t)b ? a : b;
    case KJEMU_MAX:
        return (int64_t)a > (int64_t)b ? a : b;
    case KJEMU_AND:
        return a & b;
    case KJEMU_OR:
        return a | b;
    default:
        return a ^ b;
    }
}

static uint64_t reduce(const cuda_warp *warp, uint32_t group)
{
    const cuda_thread *leader = &warp->lanes[__builtin_ctz(group)];
    uint64_t total = leader->value;
    EACH_LANE(lane, group & (group - 1))
    total = combine(leader->operation, total, warp->lanes[lane].value);
    return total;
}

static void require_all_lanes(const cuda_thread *leader, uint32_t group, const char *name)
{
    if (group != UINT32_MAX)
        report_failure("%s, %s%s calls %s with %d lanes, and it needs all 32", report_block().text,
                       report_thread(leader->number).text, report_line(leader->return_address).text,
                       name, __builtin_popcount(group));
}

static void run_task(const cuda_warp *warp, uint32_t group)
{
    const cuda_thread *leader = &warp->lanes[__builtin_ctz(group)];
    const warp_task *task = (const warp_task *)leader->value;
    warp_task *lanes[KJEMU_WARP_SIZE];
    uint32_t alike = 0;
    EACH_LANE(lane, group)
    {
        lanes[lane] = (warp_task *)warp->lanes[lane].value;
        alike |= (uint32_t)(lanes[lane]->name == task->name) << lane;
    }
    require_all_lanes(leader, alike, task->name);
    if (task->run)
        task->run(lanes);
}

static void multiply(const cuda_warp *warp, uint32_t group)
{
    const cuda_thread *leader = &warp->lanes[__builtin_ctz(group)];
    require_all_lanes(leader, group, "mma_sync");
    const kjemu_mma *shape = (const kjemu_mma *)leader->value;
    int m = shape->m, n = shape->n, k = shape->k;
    static double a[32][16], b[32][16];
    for (int lane = 0; lane < KJEMU_WARP_SIZE; lane++) {
        const kjemu_mma *part = (const kjemu_mma *)warp->lanes[lane].value;
        for (int i = 0; i < m * k / KJEMU_WARP_SIZE; i++)
            a[kjemu_fragment_row(m, lane, i)][kjemu_fragment_column(m, lane, i)] = part->a[i];
        for (int i = 0; i < n * k / KJEMU_WARP_SIZE; i++)
            b[kjemu_fragment_row(n, lane, i)][kjemu_fragment_column(n, lane, i)] = part->b[i];
    }
    for (int lane = 0; lane < KJEMU_WARP_SIZE; lane++) {
        kjemu_mma *part = (kjemu_mma *)warp->lanes[lane].value;
        for (int i = 0; i < m * n / KJEMU_WARP_SIZE; i++) {
            const double *row = a[kjemu_fragment_row(m, lane, i)];
            const double *column = b[kjemu_fragment_column(m, lane, i)];
            double sum = part->c[i];
            for (int j = 0; j < k; j++)
                sum += row[j] * column[j];
            part->c[i] = sum;
        }
    }
}

static void complete(cuda_warp *warp, uint32_t group, kjemu_collective operation)
{
    uint64_t common = group;
    if (operation == KJEMU_BALLOT)
        common = group & ~lanes_with_value(warp, group, 0);
    else if (operation >= KJEMU_ADD && operation <= KJEMU_XOR)
        common = reduce(warp, group);
    else if (operation == KJEMU_MMA)
        multiply(warp, group);
    else if (operation == KJEMU_TASK)
        run_task(warp, group);
    EACH_LANE(lane, group)
    {
        cuda_thread *each = &warp->lanes[lane];
        each->result = operation == KJEMU_SHUFFLE ? read_lane(warp, group, each)
                       : operation == KJEMU_MATCH ? lanes_with_value(warp, group, each->value)
                                                  : common;
    }
    warp->in_collective &= ~group;
    warp->ready |= group;
    warp->synced_at = ++running.clock;
}

static uint32_t waiting_with(const cuda_warp *warp, const cuda_thread *leader)
{
    uint32_t found = 0;
    EACH_LANE(lane, warp->in_collective & leader->mask)
    {
        const cuda_thread *other = &warp->lanes[lane];
        /* Masks may differ in lanes that have returned. */
        if (other->operation == leader->operation && !((other->mask ^ leader->mask) & warp->live))
            found |= 1U << lane;
    }
    return found;
}

/* Those on the earliest line go first, so that lanes which took a branch catch up. */
static void release_converged(cuda_warp *warp, uint32_t asking)
{
    int earliest = INT_MAX;
    uint32_t group = 0;
    EACH_LANE(lane, asking)
    {
        if (warp->lanes[lane].argument < earliest) {
            earliest = warp->lanes[lane].argument;
            group = 0;
        }
        group |= (uint32_t)(warp->lanes[lane].argument == earliest) << lane;
    }
    complete(warp, group, KJEMU_ACTIVE);
}

void warp_complete_collectives(cuda_warp *warp)
{
    uint32_t asking = 0, waited = warp->in_collective;
    for (uint32_t left = waited; left;) {
        const cuda_thread *leader = &warp->lanes[__builtin_ctz(left)];
        uint32_t group = waiting_with(warp, leader);
        if (leader->operation == KJEMU_ACTIVE)
            asking |= group;
        else if (group == (leader->mask & warp->live))
            complete(warp, group, leader->operation);
        left &= ~group;
    }
    if (asking && warp->in_collective == waited)
        release_converged(warp, asking);
}

void warp_report_deadlock(const cuda_warp *warp)
{
    const cuda_thread *one = &warp->lanes[__builtin_ctz(warp->in_collective)];
    int absent = __builtin_ctz(one->mask & warp->live & ~waiting_with(warp, one));
    const cuda_thread *other = &warp->lanes[absent];
    bool at_barrier = warp->at_barrier >> absent & 1;
    report_failure("%s: a warp barrier cannot complete: %s waits in %s%s for the lanes of mask "
                   "0x%08x, but %s waits in %s%s%s",
                   report_block().text, report_thread(one->number).text, name_of(one->operation),
                   report_line(one->return_address).text, one->mask,
                   report_thread(other->number).text,
                   at_barrier ? "__syncthreads()" : name_of(other->operation),
                   report_line(other->return_address).text,
                   !at_barrier && other->mask != one->mask ? " with another mask" : "");
}
