/* PTX's control flow, barriers, and exchanges between lanes. */
#include "emulator/cuda/runtime/barrier.h"
#include "emulator/cuda/runtime/grid.h"
#include "emulator/cuda/runtime/ptx/opcodes.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/warp.h"

static void branch(const ptx_instruction *self, ptx_frame *frame)
{
    frame->next = ptx_read(self, frame, 0);
}

static void stop(const ptx_instruction *self, ptx_frame *frame)
{
    (void)frame;
    if (self->opcode->variant)
        report_fault("executes trap");
    grid_end_thread();
}

static void give_way(const ptx_instruction *self, ptx_frame *frame)
{
    (void)self, (void)frame;
    kjemu_poll();
}

/* ---- Warps. The mask is always the last operand. ---- */

static uint64_t collective(const ptx_instruction *self, const ptx_frame *frame,
                           kjemu_collective operation, uint64_t value, int argument)
{
    uint32_t mask = (uint32_t)ptx_read(self, frame, self->operand_count - 1);
    return warp_collective(operation, mask, value, argument, frame->caller);
}

static void sync_warp(const ptx_instruction *self, ptx_frame *frame)
{
    collective(self, frame, KJEMU_SYNC, 0, 0);
}

static void active_mask(const ptx_instruction *self, ptx_frame *frame)
{
    int place = (int)((uintptr_t)frame->caller & INT32_MAX);
    ptx_write(self, frame, warp_collective(KJEMU_ACTIVE, ~0U, 0, place, frame->caller));
}

static void shuffle(const ptx_instruction *self, ptx_frame *frame)
{
    int lane = running.thread->number % KJEMU_WARP_SIZE, by = (int)(ptx_read(self, frame, 2) & 31);
    int control = (int)ptx_read(self, frame, 3), segment = control >> 8 & 31;
    int first = lane & segment, limit = first | (control & 31 & ~segment);
    int source = self->has[PTX_up]     ? lane - by
                 : self->has[PTX_down] ? lane + by
                 : self->has[PTX_bfly] ? lane ^ by
                                       : first | (by & ~segment);
    bool is_valid = self->has[PTX_up] ? source >= limit : source <= limit;
    uint64_t own = ptx_read(self, frame, 1);
    ptx_write(self, frame, collective(self, frame, KJEMU_SHUFFLE, own, is_valid ? source : lane));
    ptx_write_term(&self->operands[0].terms[1], frame, is_valid);
}

static void vote(const ptx_instruction *self, ptx_frame *frame)
{
    const bool *has = self->has;
    uint64_t own = ptx_read(self, frame, 1), yes = collective(self, frame, KJEMU_BALLOT, own, 0);
    uint64_t no = has[PTX_all] || has[PTX_uni] ? collective(self, frame, KJEMU_BALLOT, !own, 0) : 0;
    ptx_write(self, frame,
              has[PTX_ballot] ? yes
              : has[PTX_any]  ? yes != 0
                              : !no || (has[PTX_uni] && !yes));
}

static void match(const ptx_instruction *self, ptx_frame *frame)
{
    uint64_t own = ptx_extend(self->types[0], ptx_read(self, frame, 1));
    uint64_t alike = collective(self, frame, KJEMU_MATCH, own, 0);
    bool found = self->has[PTX_any] || alike == collective(self, frame, KJEMU_BALLOT, 1, 0);
    ptx_write(self, frame, found ? alike : 0);
    ptx_write_term(&self->operands[0].terms[1], frame, found);
}

static void reduce(const ptx_instruction *self, ptx_frame *frame)
{
    const bool *has = self->has;
    kjemu_collective operation = has[PTX_add]   ? KJEMU_ADD
                                 : has[PTX_min] ? KJEMU_MIN
                                 : has[PTX_max] ? KJEMU_MAX
                                 : has[PTX_and] ? KJEMU_AND
                                 : has[PTX_or]  ? KJEMU_OR
                                                : KJEMU_XOR;
    if (self->types[0]->kind == TYPE_FLOAT)
        ptx_require_capability(self, 100);
    uint64_t own = ptx_extend(self->types[0], ptx_read(self, frame, 1));
    ptx_write(self, frame, collective(self, frame, operation, own, 0));
}

/* ---- Blocks ---- */

static void sync_block(const ptx_instruction *self, ptx_frame *frame)
{
    uint32_t threads = self->operand_count > 1 ? (uint32_t)ptx_read(self, frame, 1) : 0;
    barrier_named((uint32_t)ptx_read(self, frame, 0), threads, self->opcode->variant,
                  frame->caller);
}

static void reduce_block(const ptx_instruction *self, ptx_frame *frame)
{
    if (self->operand_count != 3)
        ptx_unsupported(self);
    int yes = barrier_sync(0, ptx_read(self, frame, 2), frame->caller);
    ptx_write(self, frame,
              self->has[PTX_popc]  ? (uint64_t)yes
              : self->has[PTX_and] ? yes == running.block->voters
                                   : yes > 0);
}

const ptx_opcode ptx_thread_opcodes[] = {
    {"bra", "uni", 0, 0, branch, 0, 0},
    {"exit", "", 0, 0, stop, false, 0},
    {"trap", "", 0, 0, stop, true, 0},
    {"nanosleep", "u32", 0, 1, give_way, 0, 0},
    {"membar", "cta gl sys", 0, 0, give_way, 0, 0},
    {"fence", PTX_ORDERING "sc", 0, 0, give_way, 0, 0},
    {"fence", PTX_ORDERING "sc cluster proxy async global shared::* mbarrier_init", 0, 0, give_way,
     0, 90},
    {"griddepcontrol", "wait launch_dependents", 0, 0, give_way, 0, 90},
    {"activemask", "b32", 0, 1, active_mask, 0, 0},
    {"shfl", "sync up down bfly idx b32", 0, 5, shuffle, 0, 0},
    {"vote", "sync all any uni ballot pred b32", 0, 3, vote, 0, 0},
    {"match", "sync any all", 1, 3, match, 0, 0},
    {"redux", "sync add min max and or xor", 1, 3, reduce, 0, 0},
    {"bar.warp.sync", "", 0, 1, sync_warp, 0, 0},
    {"bar", "cta sync", 0, 1, sync_block, true, 0},
    {"bar", "cta arrive", 0, 2, sync_block, false, 0},
    {"bar", "cta red popc and or", 1, 3, reduce_block, 0, 0},
    {"barrier", "cta sync aligned", 0, 1, sync_block, true, 0},
    {"barrier", "cta arrive aligned", 0, 2, sync_block, false, 0},
    {"barrier", "cta red popc and or aligned", 1, 3, reduce_block, 0, 0},
    {0},
};
