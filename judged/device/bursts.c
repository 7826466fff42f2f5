#include "judged/device/bursts.h"

/* Twelve independent chains cover the latency of two FMA units and still fit in 16 registers. */
enum { CHAINS = 12, ROUNDS = 100000 };

#define DEFINE_BURSTS(name, attributes, lanes, stream)                                             \
    typedef float name##_vector __attribute__((vector_size((lanes) * sizeof(float))));             \
                                                                                                   \
    attributes static double name##_multiply_add(float *a, const float *b, const float *c)         \
    {                                                                                              \
        const name##_vector *seeds = (const name##_vector *)b, step = *(const name##_vector *)c;   \
        name##_vector chains[CHAINS];                                                              \
        _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) chains[i] = seeds[i];            \
        for (int round = 0; round < ROUNDS; round++) {                                             \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) chains[i] =                  \
                chains[i] * step + step;                                                           \
        }                                                                                          \
        _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++)((name##_vector *)a)[i] =         \
            chains[i];                                                                             \
        return 2.0 * (lanes)*CHAINS * ROUNDS;                                                      \
    }                                                                                              \
                                                                                                   \
    attributes static double name##_read(float *a, const float *b, const float *c)                 \
    {                                                                                              \
        name##_vector sum = {0};                                                                   \
        for (size_t i = 0; i < BURST_FLOATS; i += (lanes))                                         \
            sum += AT(name, a + i) + AT(name, b + i) + AT(name, c + i);                            \
        AT(name, a) = sum;                                                                         \
        return MOVED;                                                                              \
    }                                                                                              \
                                                                                                   \
    attributes static double name##_triad(float *a, const float *b, const float *c)                \
    {                                                                                              \
        for (size_t i = 0; i < BURST_FLOATS; i += (lanes))                                         \
            AT(name, a + i) = AT(name, b + i) + 3 * AT(name, c + i);                               \
        return MOVED;                                                                              \
    }                                                                                              \
                                                                                                   \
    attributes static double name##_streaming_triad(float *a, const float *b, const float *c)      \
    {                                                                                              \
        for (size_t i = 0; i < BURST_FLOATS; i += (lanes))                                         \
            stream(a + i, AT(name, b + i) + 3 * AT(name, c + i));                                  \
        __atomic_thread_fence(__ATOMIC_SEQ_CST);                                                   \
        return MOVED;                                                                              \
    }                                                                                              \
                                                                                                   \
    static const burst_set name = {name##_multiply_add,                                            \
                                   {name##_read, name##_triad, name##_streaming_triad}};

#define AT(name, address) (*(name##_vector *)(address))
#define MOVED (3.0 * BURST_FLOATS * sizeof(float))

/* Optimised whatever the build's flags are: a slow peak would lower the bound for everyone. */
#ifdef __clang__
#define AT_FULL_SPEED
#else
#define AT_FULL_SPEED __attribute__((optimize("O2"), no_sanitize("address", "undefined")))
#endif

#if defined(__x86_64__)
#include <immintrin.h>

DEFINE_BURSTS(avx512, AT_FULL_SPEED __attribute__((target("avx512f"))), 16, _mm512_stream_ps)
DEFINE_BURSTS(avx2, AT_FULL_SPEED __attribute__((target("avx2,fma"))), 8, _mm256_stream_ps)
DEFINE_BURSTS(sse, AT_FULL_SPEED, 4, _mm_stream_ps)

const burst_set *bursts_for_this_cpu(void)
{
    if (__builtin_cpu_supports("avx512f"))
        return &avx512;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? &avx2 : &sse;
}
#else
/* Arm cores notice a run of whole-line stores, and stream it unasked. */
#define PLAIN_STORE(address, value) (AT(neon, address) = (value))
DEFINE_BURSTS(neon, AT_FULL_SPEED, 4, PLAIN_STORE)

const burst_set *bursts_for_this_cpu(void)
{
    return &neon;
}
#endif
