/* Everything that half and bfloat16 have in common. The header of each defines, and this undefines:
 *
 *   KJEMU_ONE, KJEMU_TWO   the types of one value and of a pair
 *   KJEMU_NAME(a, b)       a, the type's name in function names, and b, pasted together
 *   KJEMU_FRACTION_BITS, KJEMU_WIDEN(bits) and KJEMU_NARROW(float), which rounds to nearest
 *
 * A sum, product, quotient or root rounded to float and then to 16 bits is rounded correctly. */

#define KJEMU_PASTE_NOW(a, b) a##b
#define KJEMU_PASTE(a, b) KJEMU_PASTE_NOW(a, b)
#define KJEMU_RAW KJEMU_PASTE(KJEMU_ONE, _raw)
#define KJEMU_RAW_TWO KJEMU_PASTE(KJEMU_TWO, _raw)

struct KJEMU_RAW {
    unsigned short x;
};
struct alignas(4) KJEMU_RAW_TWO {
    unsigned short x, y;
};

#define KJEMU_FROM(T, converted)                                                                   \
    KJEMU_ONE(T value) : __x(converted) {}                                                         \
    KJEMU_ONE &operator=(T value)                                                                  \
    {                                                                                              \
        return __x = converted, *this;                                                             \
    }                                                                                              \
    volatile KJEMU_ONE &operator=(T value) volatile                                                \
    {                                                                                              \
        return __x = converted, *this;                                                             \
    }
#define KJEMU_FROM_WIDE(T)                                                                         \
    KJEMU_FROM(T, kjemu_narrow(kjemu::to_odd(value), KJEMU_FRACTION_BITS, KJEMU_RN))

struct KJEMU_ONE {
    unsigned short __x;

    KJEMU_ONE() = default;
    constexpr KJEMU_ONE(const KJEMU_RAW &raw) : __x(raw.x) {}
    KJEMU_FROM(float, KJEMU_NARROW(value))
    KJEMU_FROM_WIDE(double)
    KJEMU_FROM_WIDE(int)
    KJEMU_FROM_WIDE(unsigned)
    KJEMU_FROM_WIDE(long)
    KJEMU_FROM_WIDE(unsigned long)
    KJEMU_FROM_WIDE(long long)
    KJEMU_FROM_WIDE(unsigned long long)

    operator KJEMU_RAW() const
    {
        return {__x};
    }
    operator KJEMU_RAW() const volatile
    {
        return {__x};
    }
    operator float() const
    {
        return KJEMU_WIDEN(__x);
    }

    /* A template, so that it is never the way to a double or to a built-in operator. */
    template <class T, class = std::enable_if_t<std::is_integral_v<T> && !std::is_same_v<T, bool>>>
    explicit operator T() const
    {
        return kjemu::to_integer<T>(KJEMU_WIDEN(__x), KJEMU_RZ);
    }
};

struct alignas(4) KJEMU_TWO {
    KJEMU_ONE x, y;

    KJEMU_TWO() = default;
    constexpr KJEMU_TWO(const KJEMU_ONE &x, const KJEMU_ONE &y) : x(x), y(y) {}
    constexpr KJEMU_TWO(const KJEMU_RAW_TWO &raw) : x(KJEMU_RAW{raw.x}), y(KJEMU_RAW{raw.y}) {}
    operator KJEMU_RAW_TWO() const
    {
        return {x.__x, y.__x};
    }
};

/* ---- Conversions ---- */

inline KJEMU_ONE KJEMU_NAME(__ushort_as_, )(unsigned short bits)
{
    return KJEMU_RAW{bits};
}
inline KJEMU_ONE KJEMU_NAME(__short_as_, )(short bits)
{
    return KJEMU_RAW{(unsigned short)bits};
}
inline unsigned short KJEMU_NAME(__, _as_ushort)(KJEMU_ONE a)
{
    return a.__x;
}
inline short KJEMU_NAME(__, _as_short)(KJEMU_ONE a)
{
    return a.__x;
}

inline float KJEMU_NAME(__, 2float)(KJEMU_ONE a)
{
    return a;
}
inline KJEMU_ONE KJEMU_NAME(__float2, )(float a)
{
    return a;
}
inline KJEMU_ONE KJEMU_NAME(__double2, )(double a)
{
    return a;
}

#define KJEMU_NARROWED(value, rounding)                                                            \
    KJEMU_ONE(KJEMU_RAW{kjemu_narrow(value, KJEMU_FRACTION_BITS, rounding)})
#define KJEMU_INTEGER(name, T, suffix, rounding)                                                   \
    inline T KJEMU_NAME(__, 2##name##_##suffix)(KJEMU_ONE a)                                       \
    {                                                                                              \
        return kjemu::to_integer<T>(float(a), rounding);                                           \
    }                                                                                              \
    inline KJEMU_ONE KJEMU_NAME(__##name##2, _##suffix)(T a)                                       \
    {                                                                                              \
        return KJEMU_NARROWED(kjemu::to_odd(a), rounding);                                         \
    }
#define KJEMU_ROUNDED_16(suffix, rounding)                                                         \
    inline KJEMU_ONE KJEMU_NAME(__float2, _##suffix)(float a)                                      \
    {                                                                                              \
        return rounding == KJEMU_RN ? KJEMU_ONE(a) : KJEMU_NARROWED(a, rounding);                  \
    }                                                                                              \
    KJEMU_INTEGER(short, short, suffix, rounding)                                                  \
    KJEMU_INTEGER(ushort, unsigned short, suffix, rounding)                                        \
    KJEMU_INTEGER(int, int, suffix, rounding)                                                      \
    KJEMU_INTEGER(uint, unsigned, suffix, rounding)                                                \
    KJEMU_INTEGER(ll, long long, suffix, rounding)                                                 \
    KJEMU_INTEGER(ull, unsigned long long, suffix, rounding)

KJEMU_EACH_ROUNDING(KJEMU_ROUNDED_16)

inline KJEMU_TWO KJEMU_NAME(make_, 2)(KJEMU_ONE x, KJEMU_ONE y)
{
    return {x, y};
}
inline KJEMU_TWO KJEMU_NAME(__halves2, 2)(KJEMU_ONE x, KJEMU_ONE y)
{
    return {x, y};
}
inline KJEMU_TWO KJEMU_PASTE(KJEMU_NAME(__, 2), KJEMU_NAME(, 2))(KJEMU_ONE a)
{
    return {a, a};
}
inline KJEMU_TWO KJEMU_NAME(__float2, 2_rn)(float a)
{
    return {a, a};
}
inline KJEMU_TWO KJEMU_NAME(__floats2, 2_rn)(float x, float y)
{
    return {x, y};
}
inline KJEMU_TWO KJEMU_NAME(__float22, 2_rn)(float2 a)
{
    return {a.x, a.y};
}
inline float2 KJEMU_NAME(__, 22float2)(KJEMU_TWO a)
{
    return {a.x, a.y};
}
inline float __low2float(KJEMU_TWO a)
{
    return a.x;
}
inline float __high2float(KJEMU_TWO a)
{
    return a.y;
}
inline KJEMU_ONE KJEMU_NAME(__low2, )(KJEMU_TWO a)
{
    return a.x;
}
inline KJEMU_ONE KJEMU_NAME(__high2, )(KJEMU_TWO a)
{
    return a.y;
}
inline KJEMU_TWO KJEMU_NAME(__low2, 2)(KJEMU_TWO a)
{
    return {a.x, a.x};
}
inline KJEMU_TWO KJEMU_NAME(__high2, 2)(KJEMU_TWO a)
{
    return {a.y, a.y};
}
inline KJEMU_TWO KJEMU_NAME(__lows2, 2)(KJEMU_TWO a, KJEMU_TWO b)
{
    return {a.x, b.x};
}
inline KJEMU_TWO KJEMU_NAME(__highs2, 2)(KJEMU_TWO a, KJEMU_TWO b)
{
    return {a.y, b.y};
}
inline KJEMU_TWO __lowhigh2highlow(KJEMU_TWO a)
{
    return {a.y, a.x};
}

/* ---- Arithmetic. In each result, x, y and z are the operands as floats. ---- */

#define KJEMU_UNARY(one, two, result)                                                              \
    inline KJEMU_ONE one(KJEMU_ONE a)                                                              \
    {                                                                                              \
        float x = a;                                                                               \
        return result;                                                                             \
    }                                                                                              \
    inline KJEMU_TWO two(KJEMU_TWO a)                                                              \
    {                                                                                              \
        return {one(a.x), one(a.y)};                                                               \
    }
#define KJEMU_BINARY(one, two, result)                                                             \
    inline KJEMU_ONE one(KJEMU_ONE a, KJEMU_ONE b)                                                 \
    {                                                                                              \
        float x = a, y = b;                                                                        \
        return result;                                                                             \
    }                                                                                              \
    inline KJEMU_TWO two(KJEMU_TWO a, KJEMU_TWO b)                                                 \
    {                                                                                              \
        return {one(a.x, b.x), one(a.y, b.y)};                                                     \
    }
#define KJEMU_TERNARY(one, two, result)                                                            \
    inline KJEMU_ONE one(KJEMU_ONE a, KJEMU_ONE b, KJEMU_ONE c)                                    \
    {                                                                                              \
        KJEMU_ONE x = KJEMU_NARROWED(kjemu_fma_to_odd(a, b, c), KJEMU_RN);                         \
        return result;                                                                             \
    }                                                                                              \
    inline KJEMU_TWO two(KJEMU_TWO a, KJEMU_TWO b, KJEMU_TWO c)                                    \
    {                                                                                              \
        return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)};                                           \
    }
#define KJEMU_FUNCTION(name, result) KJEMU_UNARY(h##name, h2##name, result)
#define KJEMU_OPERATOR(T, sign, function)                                                          \
    inline T operator sign(const T &a, const T &b)                                                 \
    {                                                                                              \
        return function(a, b);                                                                     \
    }                                                                                              \
    inline T &operator sign##=(T &a, const T &b)                                                   \
    {                                                                                              \
        return a = function(a, b);                                                                 \
    }
#define KJEMU_ARITHMETIC(name, sign)                                                               \
    KJEMU_BINARY(__h##name, __h##name##2, x sign y)                                                \
    KJEMU_BINARY(__h##name##_rn, __h##name##2_rn, x sign y)                                        \
    KJEMU_BINARY(__h##name##_sat, __h##name##2_sat, __saturatef(x sign y))                         \
    KJEMU_OPERATOR(KJEMU_ONE, sign, __h##name)                                                     \
    KJEMU_OPERATOR(KJEMU_TWO, sign, __h##name##2)

KJEMU_ARITHMETIC(add, +)
KJEMU_ARITHMETIC(sub, -)
KJEMU_ARITHMETIC(mul, *)
KJEMU_BINARY(__hdiv, __h2div, x / y)
KJEMU_OPERATOR(KJEMU_ONE, /, __hdiv)
KJEMU_OPERATOR(KJEMU_TWO, /, __h2div)
KJEMU_TERNARY(__hfma, __hfma2, x)
KJEMU_TERNARY(__hfma_sat, __hfma2_sat, __saturatef(x))
KJEMU_TERNARY(__hfma_relu, __hfma2_relu, float(x) < 0 ? KJEMU_ONE(0.0f) : x)
KJEMU_BINARY(__hmax, __hmax2, x == y && signbit(x) ? y : max(x, y))
KJEMU_BINARY(__hmin, __hmin2, x == y && signbit(y) ? y : min(x, y))
KJEMU_BINARY(__hmax_nan, __hmax2_nan, x != x || y != y ? KJEMU_ONE(NAN) : __hmax(a, b))
KJEMU_BINARY(__hmin_nan, __hmin2_nan, x != x || y != y ? KJEMU_ONE(NAN) : __hmin(a, b))
KJEMU_UNARY(__hneg, __hneg2, -x)
KJEMU_UNARY(__habs, __habs2, fabsf(x))
KJEMU_FUNCTION(sqrt, sqrtf(x))
KJEMU_FUNCTION(rsqrt, rsqrtf(x))
KJEMU_FUNCTION(rcp, 1 / x)
KJEMU_FUNCTION(exp, expf(x))
KJEMU_FUNCTION(exp2, exp2f(x))
KJEMU_FUNCTION(exp10, exp10f(x))
KJEMU_FUNCTION(log, logf(x))
KJEMU_FUNCTION(log2, log2f(x))
KJEMU_FUNCTION(log10, log10f(x))
KJEMU_FUNCTION(sin, sinf(x))
KJEMU_FUNCTION(cos, cosf(x))
KJEMU_FUNCTION(tanh, tanhf(x))
KJEMU_FUNCTION(tanh_approx, tanhf(x))
KJEMU_FUNCTION(ceil, ceilf(x))
KJEMU_FUNCTION(floor, floorf(x))
KJEMU_FUNCTION(trunc, truncf(x))
KJEMU_FUNCTION(rint, rintf(x))

#define KJEMU_STEPS(T, one, negate)                                                                \
    inline T operator+(const T &a)                                                                 \
    {                                                                                              \
        return a;                                                                                  \
    }                                                                                              \
    inline T operator-(const T &a)                                                                 \
    {                                                                                              \
        return negate(a);                                                                          \
    }                                                                                              \
    inline T &operator++(T &a)                                                                     \
    {                                                                                              \
        return a += one;                                                                           \
    }                                                                                              \
    inline T &operator--(T &a)                                                                     \
    {                                                                                              \
        return a -= one;                                                                           \
    }                                                                                              \
    inline T operator++(T &a, int)                                                                 \
    {                                                                                              \
        return std::exchange(a, a + one);                                                          \
    }                                                                                              \
    inline T operator--(T &a, int)                                                                 \
    {                                                                                              \
        return std::exchange(a, a - one);                                                          \
    }                                                                                              \
    KJEMU_ATOMIC_SCOPE(atomicAdd, T, old + value)

KJEMU_STEPS(KJEMU_ONE, KJEMU_ONE(1.0f), __hneg)
KJEMU_STEPS(KJEMU_TWO, KJEMU_TWO(1.0f, 1.0f), __hneg2)

/* ---- Comparisons. Those that end in u are true of NaN too. ---- */

#define KJEMU_TEST(name, result)                                                                   \
    inline bool __h##name(KJEMU_ONE a, KJEMU_ONE b)                                                \
    {                                                                                              \
        float x = a, y = b;                                                                        \
        return result;                                                                             \
    }                                                                                              \
    inline bool __hb##name##2(KJEMU_TWO a, KJEMU_TWO b)                                            \
    {                                                                                              \
        return __h##name(a.x, b.x) && __h##name(a.y, b.y);                                         \
    }                                                                                              \
    inline KJEMU_TWO __h##name##2(KJEMU_TWO a, KJEMU_TWO b)                                        \
    {                                                                                              \
        return {float(__h##name(a.x, b.x)), float(__h##name(a.y, b.y))};                           \
    }                                                                                              \
    inline unsigned __h##name##2_mask(KJEMU_TWO a, KJEMU_TWO b)                                    \
    {                                                                                              \
        return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u;                  \
    }
/* A template, so that two values that also convert to float, as c10::Half does, compare as floats. */
#define KJEMU_COMPARISON(name, sign, by_operator)                                                  \
    KJEMU_TEST(name, !isunordered(x, y) && x sign y)                                               \
    KJEMU_TEST(name##u, isunordered(x, y) || x sign y)                                             \
    template <class = void> inline bool operator sign(const KJEMU_ONE &a, const KJEMU_ONE &b)      \
    {                                                                                              \
        return __h##by_operator(a, b);                                                             \
    }                                                                                              \
    inline bool operator sign(const KJEMU_TWO &a, const KJEMU_TWO &b)                              \
    {                                                                                              \
        return __hb##by_operator##2(a, b);                                                         \
    }

KJEMU_COMPARISON(eq, ==, eq)
KJEMU_COMPARISON(ne, !=, neu)
KJEMU_COMPARISON(lt, <, lt)
KJEMU_COMPARISON(le, <=, le)
KJEMU_COMPARISON(gt, >, gt)
KJEMU_COMPARISON(ge, >=, ge)

inline bool __hisnan(KJEMU_ONE a)
{
    return a != a;
}
inline KJEMU_TWO __hisnan2(KJEMU_TWO a)
{
    return __hneu2(a, a);
}
inline int __hisinf(KJEMU_ONE a)
{
    return __builtin_isinf_sign(float(a));
}

#undef KJEMU_ONE
#undef KJEMU_TWO
#undef KJEMU_NAME
#undef KJEMU_FRACTION_BITS
#undef KJEMU_WIDEN
#undef KJEMU_NARROW
