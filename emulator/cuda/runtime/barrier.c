#include "emulator/cuda/runtime/barrier.h"

#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/schedule.h"
#include "emulator/cuda/runtime/warp.h"

int barrier_sync(int line, bool vote, const void *return_address)
{
    if (!running.thread)
        report_fault("calls __syncthreads(), which only a kernel can");
    running.thread->argument = line;
    running.thread->value = vote;
    schedule_wait(&running.warp->at_barrier, return_address);
    return running.block->yes_votes;
}

int kjemu_sync_block(int line, bool vote, int *total)
{
    int yes_votes = barrier_sync(line, vote, __builtin_return_address(0));
    if (total)
        *total = running.block->voters;
    return yes_votes;
}

static uint32_t threads_of_live_warps(void)
{
    uint32_t threads = 0;
    for (int i = 0; i < running.warp_count; i++)
        threads += running.block->warps[i].live ? KJEMU_WARP_SIZE : 0;
    return threads;
}

static void release_if_due(named_barrier *barrier, uint32_t threads)
{
    if (barrier->arrived < (threads ? threads : threads_of_live_warps()))
        return;
    *barrier = (named_barrier){.releases = barrier->releases + 1};
    running.block->synced_at = ++running.clock;
}

void barrier_named(uint32_t number, uint32_t threads, bool waits, const void *return_address)
{
    if (number >= NAMED_BARRIERS || threads % KJEMU_WARP_SIZE)
        report_fault(
            "uses barrier %u with %u threads: there are %d barriers, and each counts whole "
            "warps",
            number, threads, NAMED_BARRIERS);
    if (number == 0 && waits && threads == 0) {
        barrier_sync(0, false, return_address);
        return;
    }
    /* A warp arrives as a whole, and its first lane counts for it. */
    named_barrier *barrier = &running.block->named[number];
    uint32_t lanes = (uint32_t)warp_collective(KJEMU_BALLOT, ~0U, 1, 0, return_address);
    uint64_t releases = barrier->releases;
    int leader = __builtin_ctz(lanes);
    if (running.thread->number % KJEMU_WARP_SIZE == leader) {
        barrier->arrived += KJEMU_WARP_SIZE;
        running.idle_polls = 0;
        release_if_due(barrier, threads);
        while (waits && barrier->releases == releases) {
            schedule_spin();
            if (barrier->releases == releases)
                release_if_due(barrier, threads);
        }
    }
    warp_collective(KJEMU_SYNC, ~0U, 0, 0, return_address);
}

static __attribute__((noreturn)) void refuse(const cuda_thread *one, const cuda_thread *other)
{
    report_failure("%s: a barrier cannot complete: %s waits in __syncthreads()%s, but %s in "
                   "another%s. Every thread that has not returned must reach the same one",
                   report_block().text, report_thread(one->number).text,
                   report_line(one->return_address).text, report_thread(other->number).text,
                   report_line(other->return_address).text);
}

/* A GPU only counts warps, so whole warps may meet from different lines. That is a mistake when
 * some warp then runs out of barriers before the others. */
static void note_astray(cuda_block *block, const cuda_thread *one, const cuda_thread *other)
{
    if (block->astray[0].return_address)
        return;
    block->astray[0] = *one;
    block->astray[1] = *other;
    if (!report_has_hint[HINT_BARRIERS_DIFFER])
        report_hint(HINT_BARRIERS_DIFFER, "%s's __syncthreads()%s was met by %s's%s",
                    report_thread(one->number).text, report_line(one->return_address).text,
                    report_thread(other->number).text, report_line(other->return_address).text);
}

static void require_balance(const cuda_block *block)
{
    const cuda_thread *pair = block->astray;
    if (pair[0].return_address && !block->warps[pair[0].number / KJEMU_WARP_SIZE].live !=
                                      !block->warps[pair[1].number / KJEMU_WARP_SIZE].live)
        refuse(&pair[0], &pair[1]);
}

void barrier_release(cuda_block *block)
{
    require_balance(block);
    const cuda_thread *first = NULL;
    block->voters = block->yes_votes = 0;
    for (cuda_warp *warp = block->warps; warp < block->warps + running.warp_count; warp++) {
        if (warp->in_collective)
            warp_report_deadlock(warp);
        if (!warp->live)
            continue;
        const cuda_thread *leader = &warp->lanes[__builtin_ctz(warp->live)];
        EACH_LANE(lane, warp->live)
        {
            if (warp->lanes[lane].argument != leader->argument)
                refuse(leader, &warp->lanes[lane]);
            block->voters++;
            block->yes_votes += (int)warp->lanes[lane].value;
        }
        first = first ? first : leader;
        if (leader->argument != first->argument)
            note_astray(block, first, leader);
        warp->ready = warp->live;
        warp->at_barrier = 0;
    }
    block->synced_at = ++running.clock;
}
