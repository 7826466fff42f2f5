#include "emulator/cuda/runtime/ptx/type.h"

#include <math.h>
#include <string.h>

#include "common/memory.h"

enum { HALF_FRACTION = 10, SINGLE_FRACTION = 23 };

typedef union {
    uint32_t bits;
    float value;
} single;

typedef union {
    uint64_t bits;
    double value;
} twice;

const ptx_type *ptx_type_find(const char *name)
{
    static const ptx_type types[] = {
        {"pred", TYPE_UNSIGNED, 1, 1, 0}, {"b8", TYPE_UNSIGNED, 8, 1, 0},
        {"b16", TYPE_UNSIGNED, 16, 1, 0}, {"b32", TYPE_UNSIGNED, 32, 1, 0},
        {"b64", TYPE_UNSIGNED, 64, 1, 0}, {"u4", TYPE_UNSIGNED, 4, 1, 0},
        {"u8", TYPE_UNSIGNED, 8, 1, 0},   {"u16", TYPE_UNSIGNED, 16, 1, 0},
        {"u32", TYPE_UNSIGNED, 32, 1, 0}, {"u64", TYPE_UNSIGNED, 64, 1, 0},
        {"s4", TYPE_SIGNED, 4, 1, 0},     {"s8", TYPE_SIGNED, 8, 1, 0},
        {"s16", TYPE_SIGNED, 16, 1, 0},   {"s32", TYPE_SIGNED, 32, 1, 0},
        {"s64", TYPE_SIGNED, 64, 1, 0},   {"e4m3", TYPE_FLOAT, 8, 1, 3},
        {"e4m3x2", TYPE_FLOAT, 8, 2, 3},  {"e5m2", TYPE_FLOAT, 8, 1, 2},
        {"e5m2x2", TYPE_FLOAT, 8, 2, 2},  {"f16", TYPE_FLOAT, 16, 1, 10},
        {"f16x2", TYPE_FLOAT, 16, 2, 10}, {"bf16", TYPE_FLOAT, 16, 1, 7},
        {"bf16x2", TYPE_FLOAT, 16, 2, 7}, {"tf32", TYPE_FLOAT, 32, 1, 10},
        {"f32", TYPE_FLOAT, 32, 1, 23},   {"f64", TYPE_FLOAT, 64, 1, 52},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(name, types[i].name) == 0)
            return &types[i];
    }
    return NULL;
}

static float widen_half(uint32_t bits)
{
    single wide = {(bits & 0x8000) << 16 | (bits & 0x7fff) << 13};
    if ((bits & 0x7c00) == 0x7c00)
        return (single){wide.bits | 0x7f800000}.value;
    return wide.value * 0x1p112F;
}

double ptx_decode(const ptx_type *type, uint64_t bits, int element)
{
    bits = ptx_low_bits(bits >> element * type->bits, type->bits);
    if (type->kind != TYPE_FLOAT)
        return (double)(int64_t)ptx_extend(type, bits);
    switch (type->bits) {
    case 8:
        return kjemu_widen_fp8((uint8_t)bits, type->fraction_bits);
    case 16:
        return type->fraction_bits == HALF_FRACTION ? widen_half((uint32_t)bits)
                                                    : (single){(uint32_t)bits << 16}.value;
    case 32:
        return (single){(uint32_t)bits & ~0U << (SINGLE_FRACTION - type->fraction_bits)}.value;
    default:
        return (twice){bits}.value;
    }
}

static uint32_t narrow_single(double value, kjemu_rounding rounding)
{
    float nearest = (float)value;
    bool down = rounding == KJEMU_RD || (rounding == KJEMU_RZ && value > 0);
    if (rounding != KJEMU_RN && (down ? nearest > value : nearest < value))
        nearest = nextafterf(nearest, down ? -INFINITY : INFINITY);
    return isnan(value) ? 0x7fffffff : (single){.value = nearest}.bits;
}

uint64_t ptx_encode(const ptx_type *type, double value, kjemu_rounding rounding)
{
    switch (type->bits) {
    case 8:
        return kjemu_narrow_fp8(value, type->fraction_bits, true);
    case 16:
        return kjemu_narrow(value, type->fraction_bits, rounding);
    case 32:
        return narrow_single(value, rounding);
    default:
        return (twice){.value = value}.bits;
    }
}

uint64_t ptx_saturate(const ptx_type *type, __int128 value)
{
    bool is_signed = type->kind == TYPE_SIGNED;
    __int128 high = ((__int128)1 << (type->bits - is_signed)) - 1, low = is_signed ? ~high : 0;
    return (uint64_t)(value < low ? low : value > high ? high : value);
}
