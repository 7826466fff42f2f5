/* nsa with the query heads in the lanes of a vector.
 *
 * - The heads of a group share their keys, so with the queries transposed neither the dot products
 *   nor the softmax need a horizontal sum.
 * - Fusion: a token goes from halves to halves in L1, and nothing is gathered.
 * - Keys are converted once for the whole call, not once for each token that selects them.
 * - Both products keep a tile of sums in registers, and the first prefetches the next token.
 *
 * As in every case of the problem, a group has a multiple of 16 heads, and D is a multiple of 32.
 */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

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

/* Transposes a square by interleaving its two halves, once for each bit of a lane's number. */
static inline void transpose(floats square[LANES])
{
    integers zip = {0};
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
        zip[lane] = lane % 2 * LANES + lane / 2;
#pragma GCC unroll 4
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        floats mixed[LANES];
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++)
            mixed[i] = __builtin_shuffle(square[i / 2], square[i / 2 + LANES / 2],
                                         zip + i % 2 * LANES / 2);
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++)
            square[i] = mixed[i];
    }
}

enum {
    KEYS = 8,                           /* scored at once */
    SUMMED_HEADS = LANES == 16 ? 8 : 4, /* weighted at once */
};

/* The keys and values of one batch entry and KV head, and a token's choice among them. */
typedef struct {
    const float *keys; /* (seq_len, D) */
    const f16 *values; /* rows `stride` apart */
    int64_t stride, D;
    const int32_t *blocks;
    int64_t slots, block_size, limit;
} selection;

/* Scores whole runs of KEYS positions; each run writes over the surplus of the one before. Returns
 * how many positions count, and where the values of each are. */
static inline int64_t score(floats *scores, const f16 **values, const floats *queries,
                            const selection *s, const f16 *next_q)
{
    int64_t count = 0, D = s->D;
    for (int64_t slot = 0; slot < s->slots; slot++) {
        int64_t first = s->blocks[slot] * s->block_size, end = first + s->block_size;
        end = end < s->limit ? end : s->limit;
        for (; first < end; first += KEYS) {
            const float *keys = s->keys + first * D;
            floats sums[KEYS] = {0};
            for (int64_t d = 0; d < D; d++) {
                __builtin_prefetch(next_q + d * LANES);
#pragma GCC unroll 8
                for (int i = 0; i < KEYS; i++)
                    sums[i] += keys[i * D + d] * queries[d];
            }
#pragma GCC unroll 8
            for (int i = 0; i < KEYS; i++) {
                scores[count + i] = sums[i];
                values[count + i] = s->values + (first + i) * s->stride;
            }
            count += end - first < KEYS ? end - first : KEYS;
        }
    }
    return count;
}

static inline void softmax(floats *scores, int64_t count, float scale)
{
    floats top = (floats){0} - INFINITY, total = {0};
    for (int64_t i = 0; i < count; i++)
        top = larger(top, scores[i]);
    for (int64_t i = 0; i < count; i++) {
        scores[i] = power_of_two((scores[i] - top) * scale);
        total += scores[i];
    }
    total = 1 / total;
    for (int64_t i = 0; i < count; i++)
        scores[i] *= total;
}

static inline void add_values(f16 *output, const float *weights, const f16 **values, int64_t count,
                              int64_t D)
{
    for (int64_t first = 0; first < LANES; first += SUMMED_HEADS) {
        for (int64_t d = 0; d < D; d += 2 * LANES) {
            floats left[SUMMED_HEADS] = {0}, right[SUMMED_HEADS] = {0};
            for (int64_t i = 0; i < count; i++) {
                floats low = WIDEN(values[i] + d), high = WIDEN(values[i] + d + LANES);
#pragma GCC unroll 8
                for (int h = 0; h < SUMMED_HEADS; h++) {
                    left[h] += weights[i * LANES + first + h] * low;
                    right[h] += weights[i * LANES + first + h] * high;
                }
            }
#pragma GCC unroll 8
            for (int h = 0; h < SUMMED_HEADS; h++) {
                NARROW(output + (first + h) * D + d, left[h]);
                NARROW(output + (first + h) * D + d + LANES, right[h]);
            }
        }
    }
}

/* LANES heads of one token. */
static void attend(f16 *output, const f16 *q, const selection *s)
{
    int64_t D = s->D;
    floats queries[D], scores[s->slots * s->block_size + KEYS];
    const f16 *values[s->slots * s->block_size + KEYS];
    for (int64_t d = 0; d < D; d += LANES) {
        floats square[LANES];
#pragma GCC unroll 16
        for (int h = 0; h < LANES; h++)
            square[h] = WIDEN(q + h * D + d);
        transpose(square);
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++)
            queries[d + i] = square[i];
    }
    int64_t count = score(scores, values, queries, s, q + LANES * D);
    softmax(scores, count, 1.442695F / sqrtf((float)D));
    add_values(output, (const float *)scores, values, count, D);
}

void run_kernel(const f16 *q, const f16 *k, const f16 *v, const int32_t *block_indices, f16 *output,
                int64_t B, int64_t seq_len, int64_t H, int64_t HQ, int64_t D, int64_t S,
                int64_t block_size, int64_t is_causal)
{
    int64_t rows = B * seq_len * H, group = HQ / H;
    if (group % 16 != 0 || D % 32 != 0)
        abort();
    /* (B, H, seq_len, D), with room for a last run of keys to overshoot. */
    static float *keys;
    static int64_t capacity;
    if (!keys || (rows + KEYS) * D > capacity) {
        capacity = (rows + KEYS) * D;
        free(keys);
        keys = aligned_alloc(64, capacity * sizeof(float));
    }

#pragma omp parallel
    {
#pragma omp for schedule(static)
        for (int64_t row = 0; row < rows; row++) {
            float *key =
                keys + ((row / H / seq_len * H + row % H) * seq_len + row / H % seq_len) * D;
            for (int64_t d = 0; d < D; d += LANES)
                *(floats *)(key + d) = WIDEN(k + row * D + d);
        }
#pragma omp for schedule(static) nowait
        for (int64_t row = 0; row < rows; row++) {
            int64_t b = row / H / seq_len, token = row / H % seq_len, kv_head = row % H;
            selection s = {
                .keys = keys + (b * H + kv_head) * seq_len * D,
                .values = v + (b * seq_len * H + kv_head) * D,
                .stride = H * D,
                .D = D,
                .blocks = block_indices + row * S,
                .slots = S,
                .block_size = block_size,
                .limit = is_causal ? token + 1 : seq_len,
            };
            for (int64_t head = row * group; head < (row + 1) * group; head += LANES)
                attend(output + head * D, q + head * D, &s);
        }
    }
}
