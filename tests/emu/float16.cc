/* Prints a digest of what each 16-bit or 8-bit function gives on many operands. It is built once with the
 * emulator's headers and once with the host versions in NVIDIA's. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

template <class To, class From> static To bits_as(From value)
{
    To bits{};
    memcpy(static_cast<void *>(&bits), &value,
           sizeof value < sizeof bits ? sizeof value : sizeof bits);
    return bits;
}

/* Which NaN comes out is not specified. */
template <class T> static uint64_t key(T value)
{
    return bits_as<uint64_t>(value);
}
static uint64_t key(float value)
{
    return isnan(value) ? 1 : bits_as<uint64_t>(value);
}
static uint64_t key(half value)
{
    return key(__half2float(value));
}
static uint64_t key(nv_bfloat16 value)
{
    return key(__bfloat162float(value));
}
static uint64_t key(half2 value)
{
    return key(value.x) << 32 | key(value.y);
}
static uint64_t key(nv_bfloat162 value)
{
    return key(value.x) << 32 | key(value.y);
}

template <class T> struct operands {
    T a, b;
    float f;
    double d;
    long long n;
};

/* `a` takes every value. Half of the floats lie on or beside a tie. */
template <class T, class Function> static void digest(const char *name, Function function)
{
    static const uint16_t edges[] = {0, 0x8000, 1, 0x7c00, 0xfc00, 0x7f80, 0xff80, 0x7fff};
    uint64_t state = 1, sum = 0;
    for (uint32_t i = 0; i < 1 << 17; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        uint32_t high = state >> 32, near_tie = (high & ~0xfffu) + high % 3 - 1;
        uint16_t other = i % 5 ? high : i % 3 ? edges[high % 8] : i ^ (high & 0x8000);
        float f = bits_as<float>(i >> 16 ? high : near_tie);
        operands<T> in = {bits_as<T>(uint16_t(i)), bits_as<T>(other), f,
                          f * (1 + (int(i % 3) - 1) * 0x1p-40), (long long)state >> high % 64};
        sum = (sum ^ key(function(in))) * 0x9e3779b97f4a7c15u;
        sum ^= sum >> 29;
    }
    printf("%s %016llx\n", name, (unsigned long long)sum);
}

#define SHOW(T, result)                                                                            \
    digest<T>(#T ": " #result, [](operands<T> in) {                                                \
        auto [a, b, f, d, n] = in;                                                                 \
        return result;                                                                             \
    });

#define ALL(T, T2, name)                                                                           \
    SHOW(T, __##name##2float(a))                                                                   \
    SHOW(T, __double2##name(d))                                                                    \
    SHOW(T, __floats2##name##2_rn(f, -f))                                                          \
    SHOW(T, __float2##name##_rn(f))                                                                \
    SHOW(T, __float2##name##_rz(f))                                                                \
    SHOW(T, __float2##name##_rd(f))                                                                \
    SHOW(T, __float2##name##_ru(f))                                                                \
    SHOW(T, __##name##2int_rz(a))                                                                  \
    SHOW(T, __##name##2ushort_rz(a))                                                               \
    SHOW(T, __##name##2ll_rz(a))                                                                   \
    SHOW(T, __int2##name##_rn(int(n)))                                                             \
    SHOW(T, __ull2##name##_rn(n))                                                                  \
    SHOW(T, int(a))                                                                                \
    SHOW(T, T(n))                                                                                  \
    SHOW(T, a + b)                                                                                 \
    SHOW(T, a - b)                                                                                 \
    SHOW(T, (a * b))                                                                               \
    SHOW(T, a / b)                                                                                 \
    SHOW(T, __hneg(a))                                                                             \
    SHOW(T, __habs(a))                                                                             \
    SHOW(T, __hadd_sat(a, b))                                                                      \
    SHOW(T, __hmul2(T2(a, b), T2(b, b)))                                                           \
    SHOW(T, __hmax(a, b))                                                                          \
    SHOW(T, __hmin(a, b))                                                                          \
    SHOW(T, __hmax_nan(a, b))                                                                      \
    SHOW(T, a != b)                                                                                \
    SHOW(T, a <= b)                                                                                \
    SHOW(T, __hne(a, b))                                                                           \
    SHOW(T, __hgtu(a, b))                                                                          \
    SHOW(T, T2(a, b) != T2(b, b))                                                                  \
    SHOW(T, __hlt2(T2(a, b), T2(b, a)))                                                            \
    SHOW(T, __hge2_mask(T2(a, b), T2(b, a)))                                                       \
    SHOW(T, __hisinf(a))

#define FP8(T, kind)                                                                               \
    SHOW(half, half(T(a)))                                                                         \
    SHOW(half, float(T(d)))                                                                        \
    SHOW(half, float(T(f)))                                                                        \
    SHOW(half, int(T(a)))                                                                          \
    SHOW(half, (unsigned char)(T(int(n))))                                                         \
    SHOW(half, half(__nv_cvt_fp8_to_halfraw(n, kind)))                                             \
    SHOW(half, half2(__nv_cvt_fp8x2_to_halfraw2(__nv_cvt_halfraw2_to_fp8x2(half2(a, b), __NV_NOSAT, kind), kind)))

int main()
{
    ALL(half, half2, half)
    SHOW(half, __int2half_rz(int(n)))
    SHOW(half, __ll2half_rd(n))
    SHOW(half, __ull2half_ru(n))
    ALL(nv_bfloat16, nv_bfloat162, bfloat16)
    FP8(__nv_fp8_e4m3, __NV_E4M3)
    FP8(__nv_fp8_e5m2, __NV_E5M2)
}
