#include "common/dtype.h"

#include <string.h>

#include "common/half.h"

static const dtype_info types[] = {
    [DTYPE_FP16] = {"fp16", "f16", 2, true, 0x7F5A},
    [DTYPE_BF16] = {"bf16", "bf16", 2, true, 0x7FDA},
    [DTYPE_FP32] = {"fp32", "float", 4, true, 0x7FDA5A5A},
    [DTYPE_INT32] = {"int32", "int32_t", 4, false, 0x805A5A5A},
    [DTYPE_INT64] = {"int64", "int64_t", 8, false, 0x805A5A5A5A5A5A5A},
};

const dtype_info *dtype_of(dtype type)
{
    return &types[type];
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
    if (type == DTYPE_FP16)
        f16_from_floats(from, to, count);
    else if (type == DTYPE_BF16)
        bf16_from_floats(from, to, count);
    else if (type == DTYPE_FP32)
        memcpy(to, from, count * sizeof *from);
    else
        for (size_t i = 0; i < count; i++)
            dtype_fill(type, (char *)to + i * types[type].size, (uint64_t)(int64_t)from[i], 1);
}

uint64_t dtype_bits_at(dtype type, const void *data, size_t index)
{
    switch (types[type].size) {
    case 2:
        return ((const uint16_t *)data)[index];
    case 4:
        return ((const uint32_t *)data)[index];
    default:
        return ((const uint64_t *)data)[index];
    }
}

double dtype_value_at(dtype type, const void *data, size_t index)
{
    if (type == DTYPE_INT32)
        return ((const int32_t *)data)[index];
    if (type == DTYPE_INT64)
        return (double)((const int64_t *)data)[index];
    if (type == DTYPE_FP32)
        return ((const float *)data)[index];
    float value;
    (type == DTYPE_FP16 ? f16_to_floats : bf16_to_floats)((const uint16_t *)data + index, &value,
                                                          1);
    return value;
}

VECTORISED void dtype_fill(dtype type, void *data, uint64_t bits, size_t count)
{
    if (types[type].size == 2)
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)data)[i] = (uint16_t)bits;
    else if (types[type].size == 4)
        for (size_t i = 0; i < count; i++)
            ((uint32_t *)data)[i] = (uint32_t)bits;
    else
        for (size_t i = 0; i < count; i++)
            ((uint64_t *)data)[i] = bits;
}
