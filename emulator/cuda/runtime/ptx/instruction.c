#include "emulator/cuda/runtime/ptx/instruction.h"

#include <string.h>

#include "common/memory.h"
#include "emulator/cuda/runtime/region.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/running.h"

void ptx_unsupported(const ptx_instruction *self)
{
    report_unsupported("inline PTX (%s)", self->name);
}

void ptx_require_capability(const ptx_instruction *self, int capability)
{
    if (running.kernel->card->capability < capability)
        report_fault("uses %s, which needs sm_%d or later", self->name, capability);
}

static uint64_t lane(void)
{
    return (uint64_t)running.thread->number % KJEMU_WARP_SIZE;
}

static uint64_t ticks(void)
{
    static uint64_t now;
    kjemu_poll();
    return now += 100;
}

#define SPECIAL_INDEX(X, name, index)                                                              \
    X(name ".x", index.x) X(name ".y", index.y) X(name ".z", index.z)
#define SPECIALS(X)                                                                                \
    SPECIAL_INDEX(X, "tid", threadIdx)                                                             \
    SPECIAL_INDEX(X, "ntid", blockDim)                                                             \
    SPECIAL_INDEX(X, "ctaid", blockIdx)                                                            \
    SPECIAL_INDEX(X, "nctaid", gridDim)                                                            \
    X("laneid", lane())                                                                            \
    X("warpid", (uint64_t)running.thread->number / KJEMU_WARP_SIZE)                                \
    X("lanemask_eq", 1ULL << lane())                                                               \
    X("lanemask_lt", (1ULL << lane()) - 1)                                                         \
    X("lanemask_le", (2ULL << lane()) - 1)                                                         \
    X("lanemask_gt", (uint32_t)(~1ULL << lane()))                                                  \
    X("lanemask_ge", (uint32_t)(~0ULL << lane()))                                                  \
    X("smid", blockIdx.x % KJEMU_MULTIPROCESSORS)                                                  \
    X("nsmid", KJEMU_MULTIPROCESSORS)                                                              \
    X("dynamic_smem_size", region_of(kjemu_dynamic_shared())->bytes)                               \
    X("clock", ticks())                                                                            \
    X("clock64", ticks()) X("globaltimer", ticks()) X("WARP_SZ", KJEMU_WARP_SIZE)
#define SPECIAL_NAME(name, value) name,
#define SPECIAL_VALUE(name, value) number-- == 0 ? (uint64_t)(value):

int ptx_special_find(const char *name)
{
    static const char *const names[] = {SPECIALS(SPECIAL_NAME)};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return (int)i;
    }
    return -1;
}

static uint64_t read_special(uint64_t number)
{
    return SPECIALS(SPECIAL_VALUE) 0;
}

uint64_t ptx_read_term(const ptx_term *term, const ptx_frame *frame)
{
    uint64_t value = term->kind == TERM_REGISTER  ? frame->registers[term->value]
                     : term->kind == TERM_SPECIAL ? read_special(term->value)
                                                  : term->value;
    return term->is_predicate ? (value & 1) ^ term->is_negated : value;
}

kjemu_rounding ptx_rounding(const ptx_instruction *self)
{
    const bool *has = self->has;
    return has[PTX_rz] || has[PTX_rzi]   ? KJEMU_RZ
           : has[PTX_rm] || has[PTX_rmi] ? KJEMU_RD
           : has[PTX_rp] || has[PTX_rpi] ? KJEMU_RU
                                         : KJEMU_RN;
}
