/* PTX's moves, conversions, comparisons and selections. */
#include <math.h>

#include "emulator/cuda/runtime/ptx/float.h"
#include "emulator/cuda/runtime/ptx/opcodes.h"

/* Braces on either side pack or unpack. */
static void move(const ptx_instruction *self, ptx_frame *frame)
{
    const ptx_operand *to = &self->operands[0], *from = &self->operands[1];
    int width = ptx_type_width(self->types[0]);
    uint64_t whole = 0;
    for (int i = 0, bits = width / from->count; i < from->count; i++)
        whole |= ptx_low_bits(ptx_read_term(&from->terms[i], frame), bits) << i * bits;
    for (int i = 0, bits = width / to->count; i < to->count; i++)
        ptx_write_term(&to->terms[i], frame, ptx_low_bits(whole >> i * bits, bits));
}

static void select_one(const ptx_instruction *self, ptx_frame *frame)
{
    ptx_write(self, frame, ptx_read(self, frame, ptx_read(self, frame, 3) ? 1 : 2));
}

/* ---- cvt ---- */

static double round_whole(double value, kjemu_rounding rounding)
{
    return rounding == KJEMU_RN   ? rint(value)
           : rounding == KJEMU_RZ ? trunc(value)
           : rounding == KJEMU_RD ? floor(value)
                                  : ceil(value);
}

static uint64_t from_integer(const ptx_instruction *self, uint64_t bits)
{
    const ptx_type *to = self->types[0], *from = self->types[1];
    bits = ptx_extend(from, bits);
    __int128 value = from->kind == TYPE_SIGNED ? (__int128)(int64_t)bits : (__int128)bits;
    if (to->kind != TYPE_FLOAT)
        return self->has[PTX_sat] ? ptx_saturate(to, value) : ptx_extend(to, bits);
    bool is_inexact = (__int128)(double)value != value;
    if (is_inexact && to->bits == 64 && ptx_rounding(self) != KJEMU_RN)
        ptx_unsupported(self);
    /* To odd, so that the second rounding is the only one that counts. */
    if (is_inexact && to->bits < 64)
        value = (value & ~(__int128)0x7ff) | 0x800;
    return ptx_float_result(self, to, (double)value);
}

static uint64_t to_tf32(const ptx_instruction *self, uint64_t single)
{
    enum { DROPPED = 0x1fff, HALF_STEP = 0x1000, INFINITE = 0x7f800000 };
    uint64_t tie = self->has[PTX_rna] ? HALF_STEP : HALF_STEP - 1 + (single >> 13 & 1);
    if ((single & INFINITE) != INFINITE && !self->has[PTX_rz])
        single += tie;
    single -= self->has[PTX_satfinite] && (single & 0x7fffe000) == INFINITE ? DROPPED + 1 : 0;
    return single & ~(uint64_t)DROPPED;
}

static uint64_t from_float(const ptx_instruction *self, uint64_t bits, int element)
{
    const ptx_type *to = self->types[0], *from = self->types[1];
    const bool *has = self->has;
    double value = from->bits == 32 ? ptx_float_read(self, from, bits, element)
                                    : ptx_decode(from, bits, element);
    if (has[PTX_rni] || has[PTX_rzi] || has[PTX_rmi] || has[PTX_rpi])
        value = round_whole(value, ptx_rounding(self));
    if (to == ptx_type_find("tf32"))
        return to_tf32(self, ptx_float_result(self, from, value));
    if (to->kind == TYPE_FLOAT)
        return ptx_float_result(self, to, value);
    if (isnan(value))
        return to->bits == 64 || from->bits == 64 ? 1ULL << (to->bits - 1) : 0;
    return ptx_saturate(to, (__int128)fmax(fmin(value, 0x1p65), -0x1p65));
}

static void convert(const ptx_instruction *self, ptx_frame *frame)
{
    const ptx_type *to = self->types[0], *from = self->types[1];
    if ((to->kind == TYPE_FLOAT && to->bits == 8) || (from->kind == TYPE_FLOAT && from->bits == 8))
        ptx_require_capability(self, 89);
    uint64_t first = ptx_read(self, frame, 1);
    uint64_t result = from->kind == TYPE_FLOAT ? from_float(self, first, from->count - 1)
                                               : from_integer(self, first);
    /* Of two sources, the first goes to the upper half. */
    if (to->count == 2 && to->bits < 64)
        result = result << to->bits |
                 from_float(self, from->count == 2 ? first : ptx_read(self, frame, 2), 0);
    ptx_write(self, frame, result);
}

/* ---- setp and set ---- */

static bool holds(const bool *has, bool is_less, bool is_equal)
{
    if (has[PTX_eq] || has[PTX_equ])
        return is_equal;
    if (has[PTX_ne] || has[PTX_neu])
        return !is_equal;
    if (has[PTX_lt] || has[PTX_ltu] || has[PTX_lo])
        return is_less;
    if (has[PTX_le] || has[PTX_leu] || has[PTX_ls])
        return is_less || is_equal;
    if (has[PTX_gt] || has[PTX_gtu] || has[PTX_hi])
        return !is_less && !is_equal;
    return has[PTX_ge] || has[PTX_geu] || has[PTX_hs] ? !is_less : has[PTX_num];
}

static bool compare(const ptx_instruction *self, const ptx_frame *frame, const ptx_type *type,
                    int element)
{
    const bool *has = self->has;
    uint64_t a = ptx_extend(type, ptx_read(self, frame, 1));
    uint64_t b = ptx_extend(type, ptx_read(self, frame, 2));
    if (type->kind != TYPE_FLOAT)
        return holds(has, ptx_less(type, a, b), a == b);
    double x = ptx_float_read(self, type, a, element), y = ptx_float_read(self, type, b, element);
    if (isunordered(x, y))
        return has[PTX_equ] || has[PTX_neu] || has[PTX_ltu] || has[PTX_leu] || has[PTX_gtu] ||
               has[PTX_geu] || has[PTX_nan];
    return holds(has, x < y, x == y);
}

static bool combine(const ptx_instruction *self, const ptx_frame *frame, bool found)
{
    bool other = ptx_read(self, frame, 3);
    return self->has[PTX_and] ? found && other : self->has[PTX_or] ? found || other : found ^ other;
}

static void set_predicate(const ptx_instruction *self, ptx_frame *frame)
{
    const ptx_type *type = self->types[0];
    bool found = compare(self, frame, type, 0);
    bool second = combine(self, frame, type->count == 2 ? compare(self, frame, type, 1) : !found);
    ptx_write(self, frame, combine(self, frame, found));
    ptx_write_term(&self->operands[0].terms[1], frame, second);
}

static void set_number(const ptx_instruction *self, ptx_frame *frame)
{
    const ptx_type *to = self->types[0], *from = self->types[1];
    int bits = ptx_type_width(to) / from->count;
    uint64_t truth =
        to->kind == TYPE_FLOAT ? ptx_encode(to, 1, KJEMU_RN) : ptx_low_bits(~0ULL, bits);
    uint64_t result = 0;
    for (int i = 0; i < from->count; i++)
        result |= combine(self, frame, compare(self, frame, from, i)) ? truth << i * bits : 0;
    ptx_write(self, frame, result);
}

#define COMPARISONS "eq ne lt le gt ge lo ls hi hs equ neu ltu leu gtu geu num nan and or xor ftz"

const ptx_opcode ptx_move_opcodes[] = {
    {"mov", "", 1, 2, move, 0, 0},
    {"selp", "", 1, 4, select_one, 0, 0},
    {"cvt", "rn rz rm rp rna rni rzi rmi rpi ftz sat satfinite relu", 2, 2, convert, 0, 0},
    {"setp", COMPARISONS, 1, 3, set_predicate, 0, 0},
    {"set", COMPARISONS, 2, 3, set_number, 0, 0},
    {0},
};
