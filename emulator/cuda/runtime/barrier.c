#include "emulator/cuda/runtime/barrier.h"

#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/warp.h"

int kjemu_sync_block(int line, bool vote, int *total)
{
    if (!running.thread)
        report_fault("calls __syncthreads(), which only a kernel can");
    running.thread->argument = line;
    running.thread->value = vote;
    schedule_wait(&running.warp->at_barrier, __builtin_return_address(0));
    if (total)
        *total = running.block->voters;
    return running.block->yes_votes;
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
