#pragma once

#include "cuda_fp16.h"

#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

namespace kjemu
{
inline unsigned short float_to_bfloat16(float x)
{
    unsigned bits = __float_as_uint(x);
    return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
} // namespace kjemu

#define KJEMU_ONE __nv_bfloat16
#define KJEMU_TWO __nv_bfloat162
#define KJEMU_NAME(before, after) before##bfloat16##after
#define KJEMU_FRACTION_BITS 7
#define KJEMU_WIDEN(bits) __uint_as_float(unsigned(bits) << 16)
#define KJEMU_NARROW kjemu::float_to_bfloat16
#include "kjudge/float16.inc"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
