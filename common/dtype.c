#include "common/dtype.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "common/half.h"
#include "common/memory.h"
#include "common/text.h"

#define FLOATS(most, fraction, bias, rtol)                                                         \
    .is_float = true, .lowest = -(most), .highest = (most), .fraction_bits = (fraction),           \
    .exponent_bias = (bias), .default_rtol = (rtol)
#define INTEGERS(least, most) .lowest = (double)(least), .highest = (double)(most)

/* clang-format off */
static const dtype_info types[] = {
    [DTYPE_FP16] = {"fp16", "float16", "f16", "__half", "cuda_fp16.h", 2, 0x7F5A,
                    FLOATS(65504, 10, 15, 4e-3), .has_infinity = true},
    [DTYPE_BF16] = {"bf16", "bfloat16", "bf16", "__nv_bfloat16", "cuda_bf16.h", 2, 0x7FDA,
                    FLOATS(0x1.FEp127, 7, 127, 1.6e-2), .has_infinity = true},
    [DTYPE_FP32] = {"fp32", "float32", "float", NULL, NULL, 4, 0x7FDA5A5A,
                    FLOATS(FLT_MAX, 23, 127, 1e-4), .has_infinity = true},
    [DTYPE_INT32] = {"int32", "int32", "int32_t", NULL, NULL, 4, 0x805A5A5A,
                     INTEGERS(INT32_MIN, INT32_MAX)},
    [DTYPE_INT64] = {"int64", "int64", "int64_t", NULL, NULL, 8, 0x805A5A5A5A5A5A5A,
                     INTEGERS(INT64_MIN, INT64_MAX)},
    [DTYPE_FP64] = {"fp64", "float64", "double", NULL, NULL, 8, 0x7FFA5A5A5A5A5A5A,
                    FLOATS(DBL_MAX, 52, 1023, 1e-10), .has_infinity = true},
    [DTYPE_BOOL] = {"bool", "bool", "bool", NULL, NULL, 1, 0x5A, INTEGERS(0, 1)},
    {"fp8_e4m3", "float8_e4m3fn", "fp8_e4m3", "__nv_fp8_e4m3", "cuda_fp8.h", 1, 0xFF,
     FLOATS(448, 3, 7, 0.125)},
    {"fp8_e5m2", "float8_e5m2", "fp8_e5m2", "__nv_fp8_e5m2", "cuda_fp8.h", 1, 0xFD,
     FLOATS(57344, 2, 15, 0.25), .has_infinity = true},
    {"fp8_e4m3fnuz", "float8_e4m3fnuz", "uint8_t", NULL, NULL, 1, 0x80, FLOATS(240, 3, 8, 0.125)},
    {"fp8_e8m0", "float8_e8m0fnu", "uint8_t", NULL, NULL, 1, 0xFF, INTEGERS(0, UINT8_MAX),
     .is_packed = true},
    {"fp4_e2m1x2", "float4_e2m1fn_x2", "uint8_t", NULL, NULL, 1, 0x5A, INTEGERS(0, UINT8_MAX),
     .is_packed = true},
    {"int8", "int8", "int8_t", NULL, NULL, 1, 0x80, INTEGERS(INT8_MIN, INT8_MAX)},
    {"int16", "int16", "int16_t", NULL, NULL, 2, 0x805A, INTEGERS(INT16_MIN, INT16_MAX)},
    {"uint8", "uint8", "uint8_t", NULL, NULL, 1, 0xDA, INTEGERS(0, UINT8_MAX)},
    {"uint16", "uint16", "uint16_t", NULL, NULL, 2, 0xDA5A, INTEGERS(0, UINT16_MAX)},
    {"uint32", "uint32", "uint32_t", NULL, NULL, 4, 0xDA5A5A5A, INTEGERS(0, UINT32_MAX)},
    {"uint64", "uint64", "uint64_t", NULL, NULL, 8, 0xDA5A5A5A5A5A5A5A, INTEGERS(0, UINT64_MAX)},
};
/* clang-format on */

size_t dtype_count(void)
{
    return COUNT_OF(types);
}

const dtype_info *dtype_of(dtype type)
{
    return &types[type];
}

char *dtype_names(void)
{
    buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        buffer_printf(&names, "%s%s", i ? " " : "", types[i].name);
    return names.data;
}

static float decode_byte(const dtype_info *type, uint8_t bits)
{
    int one = 1 << type->fraction_bits, exponent = (bits & 0x7F) / one, fraction = bits % one;
    float value = ldexpf((float)(exponent ? one + fraction : fraction),
                         (exponent ? exponent : 1) - type->exponent_bias - type->fraction_bits);
    if (value > type->highest || bits == type->unwritten_bits)
        value = type->has_infinity && fraction == 0 ? INFINITY : NAN;
    return bits & 0x80 ? -value : value;
}

static uint8_t encode_byte(const dtype_info *type, float value)
{
    if (isnan(value))
        return (uint8_t)type->unwritten_bits;
    float size = fminf(fabsf(value), (float)type->highest);
    int least = 1 - type->exponent_bias, exponent = size > ldexpf(1, least) ? ilogbf(size) : least;
    /* The leading one, and a fraction that rounds up, carry into the exponent. */
    int bits = (int)rintf(ldexpf(size, type->fraction_bits - exponent)) +
               ((exponent - least) << type->fraction_bits);
    bool has_sign = signbit(value) && (uint64_t)(bits | 0x80) != type->unwritten_bits;
    return (uint8_t)(has_sign ? bits | 0x80 : bits);
}

void dtype_to_floats(dtype type, const void *from, float *to, size_t count)
{
    if (type == DTYPE_FP16)
        f16_to_floats(from, to, count);
    else if (type == DTYPE_BF16)
        bf16_to_floats(from, to, count);
    else if (type == DTYPE_FP32)
        memcpy(to, from, count * sizeof *to);
    else
        for (size_t i = 0; i < count; i++)
            to[i] = (float)dtype_value_at(type, from, i);
}

void dtype_from_floats(dtype type, const float *from, void *to, size_t count)
{
    const dtype_info *info = &types[type];
    if (type == DTYPE_FP16)
        f16_from_floats(from, to, count);
    else if (type == DTYPE_BF16)
        bf16_from_floats(from, to, count);
    else if (type == DTYPE_FP32)
        memcpy(to, from, count * sizeof *from);
    else if (type == DTYPE_FP64)
        for (size_t i = 0; i < count; i++)
            ((double *)to)[i] = from[i];
    else
        for (size_t i = 0; i < count; i++)
            dtype_fill(type, (char *)to + i * info->size,
                       info->is_float ? encode_byte(info, from[i]) : (uint64_t)(__int128)from[i],
                       1);
}

uint64_t dtype_bits_at(dtype type, const void *data, size_t index)
{
    switch (types[type].size) {
    case 1:
        return ((const uint8_t *)data)[index];
    case 2:
        return ((const uint16_t *)data)[index];
    case 4:
        return ((const uint32_t *)data)[index];
    default:
        return ((const uint64_t *)data)[index];
    }
}

__int128 dtype_integer_at(dtype type, const void *data, size_t index)
{
    __int128 bits = dtype_bits_at(type, data, index), range = (__int128)1 << 8 * types[type].size;
    return types[type].lowest < 0 && bits >= range / 2 ? bits - range : bits;
}

double dtype_value_at(dtype type, const void *data, size_t index)
{
    if (!types[type].is_float)
        return (double)dtype_integer_at(type, data, index);
    if (type == DTYPE_FP64)
        return ((const double *)data)[index];
    if (type == DTYPE_FP32)
        return ((const float *)data)[index];
    if (types[type].size == 1)
        return decode_byte(&types[type], ((const uint8_t *)data)[index]);
    float value;
    (type == DTYPE_FP16 ? f16_to_floats : bf16_to_floats)((const uint16_t *)data + index, &value,
                                                          1);
    return value;
}

VECTORISED void dtype_fill(dtype type, void *data, uint64_t bits, size_t count)
{
    if (types[type].size == 1)
        memset(data, (uint8_t)bits, count);
    else if (types[type].size == 2)
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)data)[i] = (uint16_t)bits;
    else if (types[type].size == 4)
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)data)[i] = (uint32_t)bits;
    else
        for (size_t i = 0; i < count; i++)
            ((uint64_t *)data)[i] = bits;
}
