/* PTX's types, and the numbers that a register's bits stand for in each. */
#pragma once

#include "emulator/cuda/include/kjudge/abi.h"

typedef struct {
    const char *name;
    enum { TYPE_UNSIGNED, TYPE_SIGNED, TYPE_FLOAT } kind;
    int bits, count; /* f16x2 is 2 of 16 */
    int fraction_bits;
} ptx_type;

const ptx_type *ptx_type_find(const char *name);

static inline uint64_t ptx_low_bits(uint64_t value, int bits)
{
    return bits < 64 ? value & ((1ULL << bits) - 1) : value;
}

static inline int ptx_type_width(const ptx_type *type)
{
    return type->bits * type->count;
}

/* The type's part of a register, widened by its sign or by zeros. */
static inline uint64_t ptx_extend(const ptx_type *type, uint64_t value)
{
    int spare = 64 - ptx_type_width(type);
    return type->kind == TYPE_SIGNED ? (uint64_t)((int64_t)(value << spare) >> spare)
                                     : value << spare >> spare;
}

static inline bool ptx_less(const ptx_type *type, uint64_t a, uint64_t b)
{
    return type->kind == TYPE_SIGNED ? (int64_t)a < (int64_t)b : a < b;
}

/* The value of a register's `element`. An integer must be of at most 32 bits. */
double ptx_decode(const ptx_type *type, uint64_t bits, int element);

/* One element of a floating-point type. The 8-bit ones saturate. */
uint64_t ptx_encode(const ptx_type *type, double value, kjemu_rounding rounding);

/* The nearest value that an integer type has. */
uint64_t ptx_saturate(const ptx_type *type, __int128 value);
