#include "emulator/cuda/runtime/ptx/memory.h"

#include <string.h>

#include "emulator/cuda/runtime/access.h"
#include "emulator/cuda/runtime/async.h"
#include "emulator/cuda/runtime/mbarrier.h"
#include "emulator/cuda/runtime/ptx/opcodes.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/running.h"

static uint64_t sum_of(const ptx_operand *operand, const ptx_frame *frame)
{
    uint64_t sum = 0;
    for (int i = 0; i < operand->count; i++)
        sum += ptx_read_term(&operand->terms[i], frame);
    return sum;
}

static char *require_global(const ptx_instruction *self, char *address)
{
    if (kjemu_is_shared(address) || fibre_owns(address))
        report_fault("gives %s an address in %s memory, where it needs a global one", self->name,
                     fibre_owns(address) ? "local" : "shared");
    return address;
}

char *ptx_address(const ptx_instruction *self, const ptx_frame *frame, int operand)
{
    uint64_t address = sum_of(&self->operands[operand], frame);
    if (self->has[PTX_shared])
        return kjemu_shared_pointer((uint32_t)address);
    return self->has[PTX_global] ? require_global(self, (char *)address) : (char *)address;
}

static void convert_address(const ptx_instruction *self, ptx_frame *frame)
{
    uint64_t address = ptx_read(self, frame, 1);
    if (self->has[PTX_shared])
        address = self->has[PTX_to] ? (uint32_t)address
                                    : (uintptr_t)kjemu_shared_pointer((uint32_t)address);
    ptx_write(self, frame, address);
}

static void test_address(const ptx_instruction *self, ptx_frame *frame)
{
    const void *address = (const void *)ptx_read(self, frame, 1);
    bool is_shared = kjemu_is_shared(address), is_local = fibre_owns(address);
    ptx_write(self, frame,
              self->has[PTX_shared]  ? is_shared
              : self->has[PTX_local] ? is_local
                                     : !is_shared && !is_local);
}

/* ---- Loads, stores and atomics ---- */

static size_t element_bytes(const ptx_instruction *self)
{
    return (size_t)ptx_type_width(self->types[0]) / 8;
}

static int vector_length(const ptx_instruction *self, const ptx_operand *values)
{
    if (values->count != (self->has[PTX_v4]   ? 4
                          : self->has[PTX_v2] ? 2
                                              : 1) ||
        !element_bytes(self))
        ptx_unsupported(self);
    return values->count;
}

static void transfer(const ptx_instruction *self, ptx_frame *frame)
{
    bool is_write = self->opcode->variant;
    const bool *has = self->has;
    const ptx_operand *values = &self->operands[is_write];
    char *address = ptx_address(self, frame, !is_write);
    size_t each = element_bytes(self), bytes = each * (size_t)vector_length(self, values);
    access_check_alignment(address, bytes);
    /* A thread may wait for another with a load that passes the first cache, too. */
    if (has[PTX_volatile] || has[PTX_relaxed] || has[PTX_acquire] || has[PTX_release] ||
        (!is_write && (has[PTX_cg] || has[PTX_cv])))
        access_check_volatile(address, bytes, is_write, frame->caller);
    else
        access_check(address, bytes, is_write, frame->caller);
    for (int i = 0; i < values->count; i++, address += each) {
        uint64_t value = is_write ? ptx_read_term(&values->terms[i], frame) : 0;
        memcpy(is_write ? address : (char *)&value, is_write ? (char *)&value : address, each);
        if (!is_write)
            ptx_write_term(&values->terms[i], frame, ptx_extend(self->types[0], value));
    }
}

static uint64_t update_floats(const ptx_instruction *self, uint64_t old, uint64_t value)
{
    const ptx_type *type = self->types[0];
    if (!self->has[PTX_add])
        ptx_unsupported(self);
    uint64_t sums = 0;
    for (int i = 0; i < type->count; i++)
        sums |= ptx_encode(type, ptx_decode(type, old, i) + ptx_decode(type, value, i), KJEMU_RN)
                << i * type->bits;
    return sums;
}

static uint64_t update(const ptx_instruction *self, uint64_t old, uint64_t value, uint64_t swapped)
{
    const bool *has = self->has;
    if (has[PTX_exch] || has[PTX_cas])
        return has[PTX_exch] ? value : old == value ? swapped : old;
    if (self->types[0]->kind == TYPE_FLOAT)
        return update_floats(self, old, value);
    if (has[PTX_min] || has[PTX_max])
        return ptx_less(self->types[0], old, value) == has[PTX_min] ? old : value;
    if (has[PTX_inc])
        return old >= value ? 0 : old + 1;
    if (has[PTX_dec])
        return old == 0 || old > value ? value : old - 1;
    return has[PTX_and]   ? old & value
           : has[PTX_or]  ? old | value
           : has[PTX_xor] ? old ^ value
                          : old + value;
}

/* The variant is the address's place: red has no result before it. */
static void atomic(const ptx_instruction *self, ptx_frame *frame)
{
    int place = self->opcode->variant;
    const ptx_operand *values = &self->operands[place + 1];
    const ptx_type *type = self->types[0];
    char *address = ptx_address(self, frame, place);
    size_t each = element_bytes(self);
    if (vector_length(self, values) > 1 || (type->fraction_bits == 7))
        ptx_require_capability(self, 90);
    access_check_alignment(address, each * (size_t)values->count);
    for (int i = 0; i < values->count; i++, address += each) {
        uint64_t value = ptx_extend(type, ptx_read_term(&values->terms[i], frame)), old = 0;
        kjemu_atomic(address, each);
        memcpy(&old, address, each);
        value = update(self, ptx_extend(type, old), value, ptx_read(self, frame, place + 2));
        kjemu_atomic_store(address, &value, each);
        if (place)
            ptx_write_term(&self->operands[0].terms[i], frame, old);
    }
}

/* ---- Asynchronous copies ---- */

static char *source_of_copy(const ptx_instruction *self, const ptx_frame *frame)
{
    return require_global(self, (char *)sum_of(&self->operands[1], frame));
}

static void copy(const ptx_instruction *self, ptx_frame *frame)
{
    size_t bytes = (uint32_t)ptx_read(self, frame, 2), read_bytes = bytes;
    if (self->operand_count - self->has[PTX_cache_hint] > 3) {
        uint32_t given = (uint32_t)ptx_read(self, frame, 3);
        read_bytes = !self->operands[3].terms->is_predicate ? given : given ? 0 : bytes;
    }
    if (self->has[PTX_cg] && bytes != 16)
        report_fault("gives cp.async.cg %zu bytes to copy, and it takes only 16", bytes);
    async_copy(ptx_address(self, frame, 0), source_of_copy(self, frame), bytes, bytes - read_bytes,
               frame->caller);
}

static void copy_in_bulk(const ptx_instruction *self, ptx_frame *frame)
{
    enum { PIECE = 16 };
    uint32_t bytes = (uint32_t)ptx_read(self, frame, 2);
    char *to = ptx_address(self, frame, 0), *from = source_of_copy(self, frame);
    if (bytes % PIECE)
        report_fault("gives cp.async.bulk %u bytes to copy, which is no multiple of 16", bytes);
    for (uint32_t done = 0; done < bytes; done += PIECE)
        async_copy(to + done, from + done, PIECE, 0, frame->caller);
    mbarrier_track_copies(ptx_address(self, frame, 3));
    mbarrier_expect_bytes(ptx_address(self, frame, 3), -(int64_t)bytes);
}

enum { COMMIT = 1, WAIT = 2 };

static void finish_copies(const ptx_instruction *self, ptx_frame *frame)
{
    if (self->opcode->variant & COMMIT)
        kjemu_async_commit();
    if (self->opcode->variant & WAIT)
        kjemu_async_wait((uint32_t)ptx_read(self, frame, 0));
}

/* ---- mbarrier ---- */

static void arrive_after_copies(const ptx_instruction *self, ptx_frame *frame)
{
    mbarrier_track_copies(ptx_address(self, frame, 0));
    if (self->has[PTX_noinc])
        mbarrier_arrive(ptx_address(self, frame, 0), 1, false);
}

static void initialise(const ptx_instruction *self, ptx_frame *frame)
{
    mbarrier_init(ptx_address(self, frame, 0), (uint32_t)ptx_read(self, frame, 1));
}

static void invalidate(const ptx_instruction *self, ptx_frame *frame)
{
    mbarrier_invalidate(ptx_address(self, frame, 0));
}

static void expect_bytes(const ptx_instruction *self, ptx_frame *frame)
{
    mbarrier_expect_bytes(ptx_address(self, frame, 0), (uint32_t)ptx_read(self, frame, 1));
}

static void arrive(const ptx_instruction *self, ptx_frame *frame)
{
    char *barrier = ptx_address(self, frame, 1);
    uint32_t count = self->operand_count > 2 ? (uint32_t)ptx_read(self, frame, 2) : 1;
    if (self->has[PTX_expect_tx]) {
        ptx_require_capability(self, 90);
        mbarrier_expect_bytes(barrier, count);
        count = 1;
    }
    ptx_write(self, frame, mbarrier_arrive(barrier, count, self->opcode->variant));
}

/* The state that an arrival gives is its phase's parity. */
static void test_phase(const ptx_instruction *self, ptx_frame *frame)
{
    ptx_write(self, frame,
              mbarrier_test(ptx_address(self, frame, 1), ptx_read(self, frame, 2) & 1));
}

/* ---- What only a cache would notice ---- */

static void ignore(const ptx_instruction *self, ptx_frame *frame)
{
    (void)self, (void)frame;
}

#define HINTS "L1::* L2::* "
#define ACCESS PTX_SHARED PTX_ORDERING HINTS "global v2 v4 "
#define UPDATES ACCESS "add min max inc dec and or xor noftz "
#define BARRIER PTX_SHARED PTX_ORDERING "shared::cluster cluster b64 "

const ptx_opcode ptx_memory_opcodes[] = {
    {"cvta", "to global " PTX_SHARED, 1, 2, convert_address, 0, 0},
    {"isspacep", "global local shared::cluster " PTX_SHARED, 0, 2, test_address, 0, 0},
    {"ld", ACCESS "weak volatile nc ca cg cs lu cv", 1, 2, transfer, false, 0},
    {"ldu", "global v2 v4", 1, 2, transfer, false, 0},
    {"st", ACCESS "weak volatile wb cg cs wt", 1, 2, transfer, true, 0},
    {"atom", UPDATES "exch cas", 1, 3, atomic, 1, 0},
    {"red", UPDATES, 1, 2, atomic, 0, 0},
    {"cp.async", PTX_SHARED HINTS "global ca cg", 0, 3, copy, 0, 0},
    {"cp.async.commit_group", "", 0, 0, finish_copies, COMMIT, 0},
    {"cp.async.wait_group", "", 0, 1, finish_copies, WAIT, 0},
    {"cp.async.wait_all", "", 0, 0, finish_copies, COMMIT | WAIT, 0},
    {"cp.async.mbarrier.arrive", BARRIER "noinc", 0, 1, arrive_after_copies, 0, 0},
    {"cp.async.bulk", "shared::c* global mbarrier::complete_tx::bytes " HINTS, 0, 4, copy_in_bulk,
     0, 90},
    {"mbarrier.init", BARRIER, 0, 2, initialise, 0, 0},
    {"mbarrier.inval", BARRIER, 0, 1, invalidate, 0, 0},
    {"mbarrier.expect_tx", BARRIER, 0, 2, expect_bytes, 0, 90},
    {"mbarrier.arrive", BARRIER "noComplete expect_tx", 0, 2, arrive, false, 0},
    {"mbarrier.arrive_drop", BARRIER "noComplete expect_tx", 0, 2, arrive, true, 0},
    {"mbarrier.test_wait", BARRIER "parity", 0, 3, test_phase, 0, 0},
    {"mbarrier.try_wait", BARRIER "parity", 0, 3, test_phase, 0, 90},
    {"prefetch", "global local L1 L2 " HINTS, 0, 1, ignore, 0, 0},
    {"prefetchu", "L1", 0, 1, ignore, 0, 0},
    {"createpolicy", "fractional range cvt global L2 b64 " HINTS, 0, 1, ignore, 0, 0},
    {"applypriority", "global " HINTS, 0, 2, ignore, 0, 0},
    {0},
};
