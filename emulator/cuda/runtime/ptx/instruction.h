/* A PTX instruction as it is parsed, and what the code that executes one is given. */
#pragma once

#include "emulator/cuda/runtime/ptx/type.h"

/* The modifiers that change what an instruction does. Others are hints. */
/* clang-format off */
#define PTX_MODIFIERS(X) \
    X(rn) X(rz) X(rm) X(rp) X(rna) X(rni) X(rzi) X(rmi) X(rpi) X(ftz) X(sat) X(satfinite) \
    X(relu) X(NaN) X(lo) X(hi) X(wide) X(l) X(r) X(clamp) X(shiftamt) X(eq) X(ne) X(lt) X(le) \
    X(gt) X(ge) X(ls) X(hs) X(equ) X(neu) X(ltu) X(leu) X(gtu) X(geu) X(num) X(nan) X(and) X(or) \
    X(xor) X(add) X(min) X(max) X(inc) X(dec) X(exch) X(cas) X(popc) X(up) X(down) X(bfly) \
    X(idx) X(all) X(any) X(uni) X(ballot) X(global) X(shared) X(local) X(to) X(volatile) \
    X(relaxed) X(acquire) X(release) X(cg) X(cv) X(v2) X(v4) X(x2) X(x4) X(trans) X(parity) \
    X(noinc) X(expect_tx) X(cache_hint)
/* clang-format on */
#define PTX_MODIFIER_CONSTANT(name) PTX_##name,

typedef enum { PTX_MODIFIERS(PTX_MODIFIER_CONSTANT) PTX_MODIFIER_COUNT } ptx_modifier;

enum { PTX_MAX_OPERANDS = 6, PTX_MAX_TERMS = 8, PTX_MAX_TYPES = 4, PTX_MAX_REGISTERS = 512 };

typedef struct {
    enum { TERM_CONSTANT, TERM_REGISTER, TERM_SPECIAL } kind;
    bool is_predicate, is_negated;
    uint64_t value; /* or the register's number */
} ptx_term;

/* The terms of `{a, b}`, of `a|b`, or of the address `[a + b]`. */
typedef struct {
    int count;
    ptx_term terms[PTX_MAX_TERMS];
} ptx_operand;

typedef struct ptx_instruction ptx_instruction;

/* One thread's run of one asm statement. */
typedef struct {
    uint64_t *registers; /* the statement's operands, then those that it declares */
    const void *caller;
    size_t next;
} ptx_frame;

typedef void ptx_handler(const ptx_instruction *self, ptx_frame *frame);

/* A table of these ends in one with no name. */
typedef struct {
    const char *name;      /* the words that the instruction begins with */
    const char *modifiers; /* space-separated patterns; any other makes it unknown */
    int types, least_operands;
    ptx_handler *run;
    int variant;    /* for a handler that serves several */
    int capability; /* the least that has it, if above 80 */
} ptx_opcode;

struct ptx_instruction {
    char name[120];
    const ptx_opcode *opcode;
    bool has[PTX_MODIFIER_COUNT];
    const ptx_type *types[PTX_MAX_TYPES];
    int m, n, k;
    ptx_term guard;
    int operand_count;
    ptx_operand operands[PTX_MAX_OPERANDS];
};

/* Ends the job, naming the instruction as something that is not emulated. */
void ptx_unsupported(const ptx_instruction *self) __attribute__((noreturn));

/* Ends the job if the card's compute capability is lower. */
void ptx_require_capability(const ptx_instruction *self, int capability);

/* -1 if there is none of that name, which has no % in front. */
int ptx_special_find(const char *name);

uint64_t ptx_read_term(const ptx_term *term, const ptx_frame *frame);

static inline uint64_t ptx_read(const ptx_instruction *self, const ptx_frame *frame, int operand)
{
    return ptx_read_term(self->operands[operand].terms, frame);
}

/* Does nothing for a term that is absent, or is the sink `_`. */
static inline void ptx_write_term(const ptx_term *term, ptx_frame *frame, uint64_t value)
{
    if (term->kind == TERM_REGISTER)
        frame->registers[term->value] = value;
}

/* To the first operand. */
static inline void ptx_write(const ptx_instruction *self, ptx_frame *frame, uint64_t value)
{
    ptx_write_term(self->operands[0].terms, frame, value);
}

kjemu_rounding ptx_rounding(const ptx_instruction *self);
