/* The 8-bit floats e4m3 and e5m2, alone and in packs of two and four. They have no arithmetic. */
#pragma once

#include "cuda_bf16.h"

#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned __nv_fp8x4_storage_t;

enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

namespace kjemu
{
inline unsigned to_fp8(double x, __nv_fp8_interpretation_t kind, bool saturates = true)
{
    return kjemu_narrow_fp8(x, kind == __NV_E4M3 ? 3 : 2, saturates);
}

inline float from_fp8(unsigned bits, __nv_fp8_interpretation_t kind)
{
    return kjemu_widen_fp8(bits, kind == __NV_E4M3 ? 3 : 2);
}
} // namespace kjemu

#define KJEMU_TO_FP8(one, One, two, Two, Value)                                                    \
    inline __nv_fp8_storage_t __nv_cvt_##one##_to_fp8(One x, __nv_saturation_t saturation,         \
                                                      __nv_fp8_interpretation_t kind)              \
    {                                                                                              \
        return kjemu::to_fp8(Value(x), kind, saturation);                                          \
    }                                                                                              \
    inline __nv_fp8x2_storage_t __nv_cvt_##two##_to_fp8x2(Two pair, __nv_saturation_t saturation,  \
                                                          __nv_fp8_interpretation_t kind)          \
    {                                                                                              \
        return __nv_cvt_##one##_to_fp8(One{pair.x}, saturation, kind) |                            \
               __nv_cvt_##one##_to_fp8(One{pair.y}, saturation, kind) << 8;                        \
    }

KJEMU_TO_FP8(float, float, float2, float2, float)
KJEMU_TO_FP8(double, double, double2, double2, double)
KJEMU_TO_FP8(halfraw, __half_raw, halfraw2, __half2_raw, __half)
KJEMU_TO_FP8(bfloat16raw, __nv_bfloat16_raw, bfloat16raw2, __nv_bfloat162_raw, __nv_bfloat16)

inline __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x, __nv_fp8_interpretation_t kind)
{
    return __half(kjemu::from_fp8(x, kind));
}

inline __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x,
                                              __nv_fp8_interpretation_t kind)
{
    return __half2(kjemu::from_fp8(x, kind), kjemu::from_fp8(x >> 8, kind));
}

#define KJEMU_FP8_TYPES(name, kind)                                                                \
    struct __nv_fp8_##name {                                                                       \
        __nv_fp8_storage_t __x;                                                                    \
        __nv_fp8_##name() = default;                                                               \
        template <class T, class = std::enable_if_t<kjemu::is_number<T>>>                          \
        explicit __nv_fp8_##name(T x) : __x(kjemu::to_fp8(x, kind))                                \
        {                                                                                          \
        }                                                                                          \
        explicit __nv_fp8_##name(__half x) : __nv_fp8_##name(float(x)) {}                          \
        explicit __nv_fp8_##name(__nv_bfloat16 x) : __nv_fp8_##name(float(x)) {}                   \
        explicit operator float() const                                                            \
        {                                                                                          \
            return kjemu::from_fp8(__x, kind);                                                     \
        }                                                                                          \
        explicit operator double() const                                                           \
        {                                                                                          \
            return float(*this);                                                                   \
        }                                                                                          \
        explicit operator __half() const                                                           \
        {                                                                                          \
            return float(*this);                                                                   \
        }                                                                                          \
        explicit operator __nv_bfloat16() const                                                    \
        {                                                                                          \
            return float(*this);                                                                   \
        }                                                                                          \
        explicit operator bool() const                                                             \
        {                                                                                          \
            return __x & 0x7f;                                                                     \
        }                                                                                          \
        template <class T, class = std::enable_if_t<std::is_integral_v<T>>>                        \
        explicit operator T() const                                                                \
        {                                                                                          \
            return kjemu::to_integer<T>(float(*this), KJEMU_RZ);                                   \
        }                                                                                          \
    };                                                                                             \
    struct __nv_fp8x2_##name {                                                                     \
        __nv_fp8x2_storage_t __x;                                                                  \
        __nv_fp8x2_##name() = default;                                                             \
        template <class Two, class = decltype(Two::y)>                                             \
        explicit __nv_fp8x2_##name(Two a)                                                          \
            : __x(kjemu::to_fp8(a.x, kind) | kjemu::to_fp8(a.y, kind) << 8)                        \
        {                                                                                          \
        }                                                                                          \
        explicit operator __half2() const                                                          \
        {                                                                                          \
            return __nv_cvt_fp8x2_to_halfraw2(__x, kind);                                          \
        }                                                                                          \
        explicit operator float2() const                                                           \
        {                                                                                          \
            return __half22float2(operator __half2());                                             \
        }                                                                                          \
    };                                                                                             \
    struct __nv_fp8x4_##name {                                                                     \
        __nv_fp8x4_storage_t __x;                                                                  \
        __nv_fp8x4_##name() = default;                                                             \
        template <class Two>                                                                       \
        explicit __nv_fp8x4_##name(Two low, Two high)                                              \
            : __x(__nv_fp8x2_##name(low).__x | unsigned(__nv_fp8x2_##name(high).__x) << 16)        \
        {                                                                                          \
        }                                                                                          \
        template <class Four, class = decltype(Four::w)>                                           \
        explicit __nv_fp8x4_##name(Four a)                                                         \
            : __nv_fp8x4_##name(double2{a.x, a.y}, double2{a.z, a.w})                              \
        {                                                                                          \
        }                                                                                          \
        explicit operator float4() const                                                           \
        {                                                                                          \
            return {kjemu::from_fp8(__x, kind), kjemu::from_fp8(__x >> 8, kind),                   \
                    kjemu::from_fp8(__x >> 16, kind), kjemu::from_fp8(__x >> 24, kind)};           \
        }                                                                                          \
    };

KJEMU_FP8_TYPES(e4m3, __NV_E4M3)
KJEMU_FP8_TYPES(e5m2, __NV_E5M2)
