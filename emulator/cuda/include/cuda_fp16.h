#pragma once

#include "cuda_runtime.h"

#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

namespace kjemu
{
#ifdef __aarch64__
using binary16 = __fp16;
#else
using binary16 = _Float16;
#endif

inline unsigned short float_to_half(float x)
{
    return x != x ? 0x7fff : bits_as<unsigned short>(binary16(x));
}
} // namespace kjemu

#define KJEMU_ONE __half
#define KJEMU_TWO __half2
#define KJEMU_NAME(before, after) before##half##after
#define KJEMU_FRACTION_BITS 10
#define KJEMU_WIDEN(bits) float(__builtin_bit_cast(kjemu::binary16, bits))
#define KJEMU_NARROW kjemu::float_to_half
#include "kjudge/float16.inc"

typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
