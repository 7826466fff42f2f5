#include "common/half.h"

#include <string.h>

static inline uint32_t bits_of(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float float_of(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

float f16_to_float(uint16_t half)
{
    uint32_t sign = (uint32_t)(half & 0x8000) << 16, magnitude = half & 0x7FFF;
    if (magnitude >= 0x7C00)
        return float_of(sign | 0x7F800000 | magnitude << 13);
    if (magnitude < 0x0400)
        return float_of(sign | bits_of((float)magnitude * 0x1p-24F));
    return float_of(sign | ((magnitude << 13) + ((127 - 15) << 23)));
}

uint16_t f16_from_float(float value)
{
    uint32_t sign = bits_of(value) >> 16 & 0x8000, magnitude = bits_of(value) & 0x7FFFFFFF;
    if (magnitude > 0x7F800000)
        return (uint16_t)(sign | 0x7E00 | (magnitude >> 13 & 0x3FF));
    if (magnitude >= bits_of(65520.0F))
        return (uint16_t)(sign | 0x7C00);
    /* A float near 0.5 has steps of 2^-24, those of a subnormal half: the addition rounds. */
    if (magnitude < bits_of(0x1p-14F))
        return (uint16_t)(sign | (bits_of(float_of(magnitude) + 0.5F) - bits_of(0.5F)));
    uint32_t rounded = magnitude + 0xFFF + (magnitude >> 13 & 1);
    return (uint16_t)(sign | (rounded - ((127 - 15) << 23)) >> 13);
}

/* Each of these converts whole vectors only, and returns how many elements that was. */
#if defined(__x86_64__)
#include <immintrin.h>

__attribute__((target("avx,f16c"))) static size_t widen(const uint16_t *from, float *to,
                                                        size_t count)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        _mm256_storeu_ps(to + i, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(from + i))));
    return i;
}

__attribute__((target("avx,f16c"))) static size_t narrow(const float *from, uint16_t *to,
                                                         size_t count)
{
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        _mm_storeu_si128((__m128i *)(to + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT));
    return i;
}

/* Every processor with AVX2 has F16C, and every compiler knows that name. */
#define HAS_VECTORS __builtin_cpu_supports("avx2")

#elif defined(__aarch64__)
#include <arm_neon.h>

static size_t widen(const uint16_t *from, float *to, size_t count)
{
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        vst1q_f32(to + i, vcvt_f32_f16(vreinterpret_f16_u16(vld1_u16(from + i))));
    return i;
}

static size_t narrow(const float *from, uint16_t *to, size_t count)
{
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        vst1_u16(to + i, vreinterpret_u16_f16(vcvt_f16_f32(vld1q_f32(from + i))));
    return i;
}

#define HAS_VECTORS 1
#else
#error "kjudge runs on x86-64 and aarch64"
#endif

void f16_to_floats(const uint16_t *from, float *to, size_t count)
{
    for (size_t i = HAS_VECTORS ? widen(from, to, count) : 0; i < count; i++)
        to[i] = f16_to_float(from[i]);
}

void f16_from_floats(const float *from, uint16_t *to, size_t count)
{
    for (size_t i = HAS_VECTORS ? narrow(from, to, count) : 0; i < count; i++)
        to[i] = f16_from_float(from[i]);
}

VECTORISED void bf16_to_floats(const uint16_t *from, float *to, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = float_of((uint32_t)from[i] << 16);
}

VECTORISED void bf16_from_floats(const float *from, uint16_t *to, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        uint32_t bits = bits_of(from[i]);
        uint32_t rounded = bits + 0x7FFF + (bits >> 16 & 1);
        to[i] = (uint16_t)(((bits & 0x7FFFFFFF) > 0x7F800000 ? bits | 0x400000 : rounded) >> 16);
    }
}
