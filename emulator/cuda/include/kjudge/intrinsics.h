/* The mathematics that CUDA adds to the C library. The fast versions are exact here. */
#pragma once

/* Some C libraries declare some of these, so the declarations must agree. */
extern "C" {
inline float __expf(float x) noexcept
{
    return expf(x);
}
inline float __exp10f(float x) noexcept
{
    return exp10f(x);
}
inline float __logf(float x) noexcept
{
    return logf(x);
}
inline float __log2f(float x) noexcept
{
    return log2f(x);
}
inline float __log10f(float x) noexcept
{
    return log10f(x);
}
inline float __sinf(float x) noexcept
{
    return sinf(x);
}
inline float __cosf(float x) noexcept
{
    return cosf(x);
}
inline float __tanf(float x) noexcept
{
    return tanf(x);
}
inline float __tanhf(float x) noexcept
{
    return tanhf(x);
}
inline float __powf(float x, float y) noexcept
{
    return powf(x, y);
}
inline void __sincosf(float x, float *s, float *c) noexcept
{
    *s = sinf(x), *c = cosf(x);
}
inline double rsqrt(double x) noexcept
{
    return 1 / sqrt(x);
}
inline float rsqrtf(float x) noexcept
{
    return float(1 / sqrt(double(x)));
}
inline double sinpi(double x) noexcept
{
    return double(sinl(M_PIl * remainder(x, 2)));
}
inline double cospi(double x) noexcept
{
    return double(cosl(M_PIl * remainder(x, 2)));
}
inline float sinpif(float x) noexcept
{
    return float(sinpi(x));
}
inline float cospif(float x) noexcept
{
    return float(cospi(x));
}
}

template <class T, class = std::enable_if_t<std::is_same_v<T, float>>> inline T rsqrt(T x)
{
    return rsqrtf(x);
}
inline void sincospif(float x, float *s, float *c)
{
    *s = sinpif(x), *c = cospif(x);
}
inline void sincospi(double x, double *s, double *c)
{
    *s = sinpi(x), *c = cospi(x);
}

namespace kjemu
{
/* The largest x >= 0 that `is_low`, found a bit at a time. */
template <class Test> inline double search(Test is_low)
{
    uint64_t bits = 0;
    for (uint64_t bit = 1ull << 62; bit; bit /= 2)
        bits |= is_low(bits_as<double>(bits | bit)) ? bit : 0;
    return bits_as<double>(bits);
}
} // namespace kjemu

inline double erfcinv(double y)
{
    if (!(y >= 0 && y <= 2) || y == 1)
        return y == 1 ? 0 : NAN;
    double tail = y > 1 ? 2 - y : y;
    return copysign(kjemu::search([=](double x) { return erfc(x) >= tail; }), 1 - y);
}
inline double erfinv(double y)
{
    if (!(fabs(y) < 0.5))
        return copysign(erfcinv(1 - fabs(y)), y);
    return copysign(kjemu::search([=](double x) { return erf(x) <= fabs(y); }), y);
}
inline double normcdfinv(double p)
{
    return -M_SQRT2 * erfcinv(2 * p);
}
inline float erfcinvf(float y)
{
    return float(erfcinv(y));
}
inline float erfinvf(float y)
{
    return float(erfinv(y));
}
inline float normcdfinvf(float p)
{
    return float(normcdfinv(p));
}
inline double rcbrt(double x)
{
    return 1 / cbrt(x);
}
inline float rcbrtf(float x)
{
    return float(rcbrt(x));
}
inline double normcdf(double x)
{
    return erfc(-x * M_SQRT1_2) / 2;
}
inline float normcdff(float x)
{
    return float(normcdf(x));
}
inline float rhypotf(float x, float y)
{
    return float(1 / hypot(double(x), double(y)));
}
inline float fdividef(float x, float y)
{
    return x / y;
}
inline float __fdividef(float x, float y)
{
    return x / y;
}
inline float __frsqrt_rn(float x)
{
    return rsqrtf(x);
}
inline float __saturatef(float x)
{
    return x > 1 ? 1 : x > 0 ? x : 0;
}

#define KJEMU_MIN_MAX(T, low, high)                                                                \
    inline T low(T a, T b)                                                                         \
    {                                                                                              \
        return b < a || a != a ? b : a;                                                            \
    }                                                                                              \
    inline T high(T a, T b)                                                                        \
    {                                                                                              \
        return b > a || a != a ? b : a;                                                            \
    }

KJEMU_MIN_MAX(int, min, max)
KJEMU_MIN_MAX(unsigned, min, max)
KJEMU_MIN_MAX(long, min, max)
KJEMU_MIN_MAX(unsigned long, min, max)
KJEMU_MIN_MAX(long long, min, max)
KJEMU_MIN_MAX(unsigned long long, min, max)
KJEMU_MIN_MAX(float, min, max)
KJEMU_MIN_MAX(double, min, max)
KJEMU_MIN_MAX(unsigned, umin, umax)
KJEMU_MIN_MAX(long long, llmin, llmax)
KJEMU_MIN_MAX(unsigned long long, ullmin, ullmax)

namespace kjemu
{
template <class T> constexpr bool is_number = std::is_arithmetic_v<T> || std::is_enum_v<T>;

template <class A, class B,
          class = std::enable_if_t<is_number<A> && is_number<B> && !std::is_same_v<A, B>>>
using mixed = decltype(A() + B());

inline double round_whole(double x, kjemu_rounding rounding)
{
    return rounding == KJEMU_RN   ? rint(x)
           : rounding == KJEMU_RZ ? trunc(x)
           : rounding == KJEMU_RD ? floor(x)
                                  : ceil(x);
}

/* Saturates. NaN gives zero, or only the top bit in a 64-bit type. */
template <class T> inline T to_integer(double x, kjemu_rounding rounding)
{
    constexpr T top = T(T(1) << (8 * sizeof(T) - 1)), low = std::is_signed_v<T> ? top : 0,
                high = T(~low);
    if (x != x)
        return sizeof(T) == 8 ? top : 0;
    x = round_whole(x, rounding);
    return x <= double(low) ? low : x >= double(high) ? high : T(x);
}

template <class T> inline float to_float(T x, kjemu_rounding rounding)
{
    float nearest = float(x);
    if (rounding == KJEMU_RN)
        return nearest;
    bool down = rounding == KJEMU_RD || (rounding == KJEMU_RZ && x > 0);
    bool beyond = down ? nearest > (long double)x : nearest < (long double)x;
    return beyond ? nextafterf(nearest, down ? -INFINITY : INFINITY) : nearest;
}

/* A double that rounds to 16 bits as x itself does. */
template <class T> inline double to_odd(T x)
{
    if constexpr (std::is_integral_v<T> && sizeof x == 8) {
        if (fabs(double(x)) >= 0x1p53)
            return double((x & ~T(0x7ff)) | (x & 0x7ff ? 0x800 : 0));
    }
    return double(x);
}
} // namespace kjemu

template <class A, class B> inline kjemu::mixed<A, B> min(A a, B b)
{
    return min(kjemu::mixed<A, B>(a), kjemu::mixed<A, B>(b));
}

template <class A, class B> inline kjemu::mixed<A, B> max(A a, B b)
{
    return max(kjemu::mixed<A, B>(a), kjemu::mixed<A, B>(b));
}

#define KJEMU_EACH_ROUNDING(define)                                                                \
    define(rn, KJEMU_RN) define(rz, KJEMU_RZ) define(rd, KJEMU_RD) define(ru, KJEMU_RU)

#define KJEMU_CONVERSIONS(name, T, suffix, rounding)                                               \
    inline T __float2##name##_##suffix(float x)                                                    \
    {                                                                                              \
        return kjemu::to_integer<T>(x, rounding);                                                  \
    }                                                                                              \
    inline T __double2##name##_##suffix(double x)                                                  \
    {                                                                                              \
        return kjemu::to_integer<T>(x, rounding);                                                  \
    }                                                                                              \
    inline float __##name##2float_##suffix(T x)                                                    \
    {                                                                                              \
        return kjemu::to_float(x, rounding);                                                       \
    }

#define KJEMU_ROUNDED(suffix, rounding)                                                            \
    KJEMU_CONVERSIONS(int, int, suffix, rounding)                                                  \
    KJEMU_CONVERSIONS(uint, unsigned, suffix, rounding)                                            \
    KJEMU_CONVERSIONS(ll, long long, suffix, rounding)                                             \
    KJEMU_CONVERSIONS(ull, unsigned long long, suffix, rounding)                                   \
    inline float __double2float_##suffix(double x)                                                 \
    {                                                                                              \
        return kjemu::to_float(x, rounding);                                                       \
    }                                                                                              \
    inline float __fmaf_##suffix(float a, float b, float c)                                        \
    {                                                                                              \
        return rounding == KJEMU_RN ? fmaf(a, b, c)                                                \
                                    : kjemu::to_float(kjemu_fma_to_odd(a, b, c), rounding);        \
    }                                                                                              \
    inline float __fmaf_ieee_##suffix(float a, float b, float c)                                   \
    {                                                                                              \
        return __fmaf_##suffix(a, b, c);                                                           \
    }                                                                                              \
    inline float __fadd_##suffix(float a, float b)                                                 \
    {                                                                                              \
        return __fmaf_##suffix(a, 1, b);                                                           \
    }                                                                                              \
    inline float __fsub_##suffix(float a, float b)                                                 \
    {                                                                                              \
        return __fmaf_##suffix(a, 1, -b);                                                          \
    }                                                                                              \
    inline float __fmul_##suffix(float a, float b)                                                 \
    {                                                                                              \
        return kjemu::to_float(double(a) * b, rounding);                                           \
    }                                                                                              \
    inline float __fdiv_##suffix(float a, float b)                                                 \
    {                                                                                              \
        return kjemu::to_float(double(a) / b, rounding);                                           \
    }                                                                                              \
    inline float __frcp_##suffix(float x)                                                          \
    {                                                                                              \
        return __fdiv_##suffix(1, x);                                                              \
    }                                                                                              \
    inline float __fsqrt_##suffix(float x)                                                         \
    {                                                                                              \
        return kjemu::to_float(sqrt(double(x)), rounding);                                         \
    }

KJEMU_EACH_ROUNDING(KJEMU_ROUNDED)

inline double __dadd_rn(double a, double b)
{
    return a + b;
}
inline double __dsub_rn(double a, double b)
{
    return a - b;
}
inline double __dmul_rn(double a, double b)
{
    return a * b;
}
inline double __ddiv_rn(double a, double b)
{
    return a / b;
}
inline double __drcp_rn(double x)
{
    return 1 / x;
}
inline double __dsqrt_rn(double x)
{
    return sqrt(x);
}
inline double __fma_rn(double a, double b, double c)
{
    return fma(a, b, c);
}
inline double __int2double_rn(int x)
{
    return x;
}
inline double __uint2double_rn(unsigned x)
{
    return x;
}
inline double __ll2double_rn(long long x)
{
    return double(x);
}
inline double __ull2double_rn(unsigned long long x)
{
    return double(x);
}

inline int __float_as_int(float x)
{
    return kjemu::bits_as<int>(x);
}
inline unsigned __float_as_uint(float x)
{
    return kjemu::bits_as<unsigned>(x);
}
inline float __int_as_float(int x)
{
    return kjemu::bits_as<float>(x);
}
inline float __uint_as_float(unsigned x)
{
    return kjemu::bits_as<float>(x);
}
inline long long __double_as_longlong(double x)
{
    return kjemu::bits_as<long long>(x);
}
inline double __longlong_as_double(long long x)
{
    return kjemu::bits_as<double>(x);
}
inline int __double2hiint(double x)
{
    return int(__double_as_longlong(x) >> 32);
}
inline int __double2loint(double x)
{
    return int(__double_as_longlong(x));
}
inline double __hiloint2double(int high, int low)
{
    return kjemu::bits_as<double>(int2{low, high});
}

inline int __popc(unsigned x)
{
    return __builtin_popcount(x);
}
inline int __popcll(unsigned long long x)
{
    return __builtin_popcountll(x);
}
inline int __ffs(int x)
{
    return __builtin_ffs(x);
}
inline int __ffsll(long long x)
{
    return __builtin_ffsll(x);
}
inline int __clz(int x)
{
    return x ? __builtin_clz(x) : 32;
}
inline int __clzll(long long x)
{
    return x ? __builtin_clzll(x) : 64;
}
inline int __mulhi(int a, int b)
{
    return int(int64_t(a) * b >> 32);
}
inline unsigned __umulhi(unsigned a, unsigned b)
{
    return unsigned(uint64_t(a) * b >> 32);
}
inline long long __mul64hi(long long a, long long b)
{
    return __int128(a) * b >> 64;
}
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b)
{
    return __uint128_t(a) * b >> 64;
}
inline int __mul24(int a, int b)
{
    return (a << 8 >> 8) * (b << 8 >> 8);
}
inline unsigned __umul24(unsigned a, unsigned b)
{
    return (a & 0xffffff) * (b & 0xffffff);
}
inline int __hadd(int a, int b)
{
    return int((int64_t(a) + b) >> 1);
}
inline int __rhadd(int a, int b)
{
    return int((int64_t(a) + b + 1) >> 1);
}
inline unsigned __sad(int a, int b, unsigned c)
{
    return c + (a > b ? a - b : b - a);
}
inline unsigned __usad(unsigned a, unsigned b, unsigned c)
{
    return c + (a > b ? a - b : b - a);
}

inline unsigned long long __brevll(unsigned long long x)
{
    unsigned long long reversed = 0;
    for (int bit = 0; bit < 64; bit++)
        reversed = reversed << 1 | (x >> bit & 1);
    return reversed;
}

inline unsigned __brev(unsigned x)
{
    return unsigned(__brevll(x) >> 32);
}

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by)
{
    return unsigned((uint64_t(high) << 32 | low) << min(by, 32u) >> 32);
}

inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by)
{
    return unsigned((uint64_t(high) << 32 | low) >> min(by, 32u));
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by)
{
    return __funnelshift_lc(low, high, by % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by)
{
    return __funnelshift_rc(low, high, by % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= unsigned((uint64_t(high) << 32 | low) >> (selector >> 4 * i & 7) * 8 & 0xff)
                  << 8 * i;
    return result;
}

inline int __dp4a(char4 a, char4 b, int c)
{
    return c + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}
inline unsigned __dp4a(uchar4 a, uchar4 b, unsigned c)
{
    return c + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}
inline int __dp4a(int a, int b, int c)
{
    return __dp4a(kjemu::bits_as<char4>(a), kjemu::bits_as<char4>(b), c);
}
inline unsigned __dp4a(unsigned a, unsigned b, unsigned c)
{
    return __dp4a(kjemu::bits_as<uchar4>(a), kjemu::bits_as<uchar4>(b), c);
}
