/* mla in one pass over the cache, for the sizes that the statement promises.
 *
 * - An online softmax finishes with a tile of positions while it is in cache, so memory is read
 *   once and there is no fp32 copy.
 * - Scores have the heads in the lanes of a vector: neither the dot products nor the softmax need a
 *   horizontal sum.
 * - Both products keep a tile of sums in registers, and the first prefetches the next positions.
 * - The context is split among threads, whose results are merged by their maxima. */
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef _Float16 f16;

/* The widest vector of floats, and its conversions from and to halves in memory. */
#if defined(__AVX512F__)
#include <immintrin.h>
typedef __m512 floats;
#define WIDEN(from) _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)(from)))
#define NARROW(to, v) _mm256_storeu_si256((__m256i *)(to), _mm512_cvtps_ph(v, 0))
#elif defined(__F16C__)
#include <immintrin.h>
typedef __m256 floats;
#define WIDEN(from) _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(from)))
#define NARROW(to, v) _mm_storeu_si128((__m128i *)(to), _mm256_cvtps_ph(v, 0))
#else
typedef float floats __attribute__((vector_size(16), may_alias));
typedef f16 halves __attribute__((vector_size(8), aligned(2), may_alias));
#define WIDEN(from) __builtin_convertvector(*(const halves *)(from), floats)
#define NARROW(to, v) (*(halves *)(to) = __builtin_convertvector(v, halves))
#endif
enum { LANES = sizeof(floats) / sizeof(float) };

typedef int32_t integers __attribute__((vector_size(sizeof(floats))));

static inline floats larger(floats a, floats b)
{
    integers take_a = a > b;
    return (floats)(((integers)a & take_a) | ((integers)b & ~take_a));
}

/* 2^x for x up to 126, right to 1e-5: a polynomial for the fraction, and the whole part added to
 * the exponent's bits. Adding 1.5·2^23 leaves that whole part in a float's low bits. */
static inline floats power_of_two(floats x)
{
    x = larger(x, (floats){0} - 100);
    floats shifted = x + 0x1.8p23F, f = x - (shifted - 0x1.8p23F);
    floats power = 1 + f * (0.693121F + f * (0.2402235F + f * (0.05592198F + f * 0.00966637F)));
    return (floats)((integers)power + ((integers)shifted << 23));
}

enum {
    HEADS = 16,
    DIM = 512,
    PE_DIM = 64,
    WIDTH = DIM + PE_DIM,
    HEAD_VECTORS = HEADS / LANES,
    TILE = 32, /* positions in a step of the softmax */
    RUN = 4,   /* terms between two prefetches, which are then at most a cache line apart */
};

typedef floats per_head[HEAD_VECTORS];

/* Attention over a part of the context, not yet divided by `total`. Scores are in powers of two. */
typedef struct {
    per_head top, total;
    floats sums[HEADS][DIM / LANES];
} partial;

static inline float of_head(const per_head values, int head)
{
    return ((const float *)values)[head];
}

static void transpose_queries(per_head queries[WIDTH], const f16 *q, const f16 *q_pe)
{
    for (int h = 0; h < HEADS; h++) {
        for (int d = 0; d < WIDTH; d += LANES) {
            floats part = WIDEN(d < DIM ? q + h * DIM + d : q_pe + h * PE_DIM + d - DIM);
            part *= 1.442695F / sqrtf(WIDTH);
            for (int lane = 0; lane < LANES; lane++)
                ((float *)queries[d + lane])[h] = part[lane];
        }
    }
}

/* With only 16 registers, GCC would rather load a vector again for each use, and the loop would
 * then wait for loads and not for multiplications. */
static inline floats in_register(floats value)
{
#ifdef __x86_64__
    __asm__("" : "+v"(value));
#endif
    return value;
}

/* Covers sixteen keys or heads, in steps wide enough that no multiplication waits for the one
 * before. `step` also gets its first, and a count that is a constant. */
#define IN_STEPS(step, ...)                                                                        \
    do {                                                                                           \
        if (LANES == 16) {                                                                         \
            step(__VA_ARGS__, 0, 8);                                                               \
            step(__VA_ARGS__, 8, 8);                                                               \
        } else {                                                                                   \
            step(__VA_ARGS__, 0, 6);                                                               \
            step(__VA_ARGS__, 6, 5);                                                               \
            step(__VA_ARGS__, 11, 5);                                                              \
        }                                                                                          \
    } while (0)

__attribute__((always_inline)) static inline void score_keys(per_head *scores,
                                                             per_head queries[WIDTH], const f16 *kv,
                                                             const f16 *k_pe, int first,
                                                             const int count)
{
    kv += first * DIM;
    k_pe += first * PE_DIM;
    floats keys[8][WIDTH / LANES];
    for (int t = 0; t < count; t++) {
        for (int d = 0; d < DIM; d += LANES)
            keys[t][d / LANES] = WIDEN(kv + t * DIM + d);
        for (int d = 0; d < PE_DIM; d += LANES)
            keys[t][(DIM + d) / LANES] = WIDEN(k_pe + t * PE_DIM + d);
    }
    const f16 *next = kv + TILE * DIM, *next_pe = k_pe + TILE * PE_DIM - DIM * count;
    per_head sums[8] = {0};
    for (int64_t run = 0; run < WIDTH; run += RUN) {
        __builtin_prefetch((run < DIM ? next : next_pe) + run * count, 0, 2);
#pragma GCC unroll 4
        for (int64_t d = run; d < run + RUN; d++) {
            per_head query;
#pragma GCC unroll 4
            for (int v = 0; v < HEAD_VECTORS; v++)
                query[v] = in_register(queries[d][v]);
#pragma GCC unroll 8
            for (int t = 0; t < count; t++) {
#pragma GCC unroll 4
                for (int v = 0; v < HEAD_VECTORS; v++)
                    sums[t][v] += ((const float *)keys[t])[d] * query[v];
            }
        }
    }
#pragma GCC unroll 8
    for (int t = 0; t < count; t++) {
#pragma GCC unroll 4
        for (int v = 0; v < HEAD_VECTORS; v++)
            scores[first + t][v] = sums[t][v];
    }
}

/* Turns scores into weights, and gives the factor that brings the earlier sums to the new top. */
static void weigh(partial *state, per_head scores[TILE], per_head shrink)
{
    for (int v = 0; v < HEAD_VECTORS; v++) {
        floats top = state->top[v];
        for (int t = 0; t < TILE; t++)
            top = larger(top, scores[t][v]);
        shrink[v] = power_of_two(state->top[v] - top);
        floats total = state->total[v] * shrink[v];
        for (int t = 0; t < TILE; t++) {
            scores[t][v] = power_of_two(scores[t][v] - top);
            total += scores[t][v];
        }
        state->top[v] = top;
        state->total[v] = total;
    }
}

/* Into two vectors of the sums of some heads. */
__attribute__((always_inline)) static inline void add_values(partial *state, per_head weights[TILE],
                                                             const per_head shrink, const f16 *kv,
                                                             int64_t v, int first, const int count)
{
    floats left[8], right[8];
#pragma GCC unroll 8
    for (int h = 0; h < count; h++) {
        left[h] = state->sums[first + h][v] * of_head(shrink, first + h);
        right[h] = state->sums[first + h][v + 1] * of_head(shrink, first + h);
    }
#pragma GCC unroll 2
    for (int64_t t = 0; t < TILE; t++) {
        const f16 *value = kv + t * DIM + v * LANES;
        floats low = WIDEN(value), high = WIDEN(value + LANES);
#pragma GCC unroll 8
        for (int h = 0; h < count; h++) {
            left[h] += of_head(weights[t], first + h) * low;
            right[h] += of_head(weights[t], first + h) * high;
        }
    }
#pragma GCC unroll 8
    for (int h = 0; h < count; h++) {
        state->sums[first + h][v] = left[h];
        state->sums[first + h][v + 1] = right[h];
    }
}

static void attend(partial *state, const f16 *q, const f16 *q_pe, const f16 *kv, const f16 *k_pe,
                   int64_t count)
{
    per_head queries[WIDTH], scores[TILE], shrink;
    transpose_queries(queries, q, q_pe);
    memset(state, 0, sizeof *state);
    for (int v = 0; v < HEAD_VECTORS; v++)
        state->top[v] -= INFINITY;
    for (int64_t first = 0; first < count; first += TILE) {
        for (int64_t t = 0; t < TILE; t += 16)
            IN_STEPS(score_keys, scores + t, queries, kv + (first + t) * DIM,
                     k_pe + (first + t) * PE_DIM);
        weigh(state, scores, shrink);
        for (int64_t v = 0; v < DIM / LANES; v += 2)
            IN_STEPS(add_values, state, scores, shrink, kv + first * DIM, v);
    }
}

static void merge(f16 *output, const partial *parts, int64_t count, int head)
{
    float top = -INFINITY, total = 0;
    floats sums[DIM / LANES] = {0};
    for (int64_t i = 0; i < count; i++)
        top = fmaxf(top, of_head(parts[i].top, head));
    for (int64_t i = 0; i < count; i++) {
        float factor = exp2f(of_head(parts[i].top, head) - top);
        total += factor * of_head(parts[i].total, head);
        for (int v = 0; v < DIM / LANES; v++)
            sums[v] += factor * parts[i].sums[head][v];
    }
    for (int v = 0; v < DIM / LANES; v++)
        NARROW(output + v * LANES, sums[v] / total);
}

void run_kernel(const f16 *q, const f16 *q_pe, const f16 *kv, const f16 *k_pe, f16 *output,
                int64_t batch, int64_t heads, int64_t kv_heads, int64_t kv_ctx, int64_t dim,
                int64_t pe_dim)
{
    if (heads != HEADS || kv_heads != 1 || dim != DIM || pe_dim != PE_DIM || kv_ctx % TILE != 0)
        abort();
    int64_t tiles = kv_ctx / TILE, splits = 1;
    while (batch * splits % omp_get_max_threads() != 0 && splits < tiles / 4)
        splits++;
    partial *parts = aligned_alloc(sizeof(floats), batch * splits * sizeof *parts);

#pragma omp parallel
    {
#pragma omp for schedule(static)
        for (int64_t task = 0; task < batch * splits; task++) {
            int64_t b = task / splits, split = task % splits;
            int64_t first = b * kv_ctx + tiles * split / splits * TILE;
            int64_t end = b * kv_ctx + tiles * (split + 1) / splits * TILE;
            attend(parts + task, q + b * HEADS * DIM, q_pe + b * HEADS * PE_DIM, kv + first * DIM,
                   k_pe + first * PE_DIM, end - first);
        }
#pragma omp for schedule(static) nowait
        for (int64_t row = 0; row < batch * HEADS; row++)
            merge(output + row * DIM, parts + row / HEADS * splits, splits, (int)(row % HEADS));
    }
    free(parts);
}
