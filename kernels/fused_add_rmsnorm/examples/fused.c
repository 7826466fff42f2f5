/* fused_add_rmsnorm at the speed of memory.
 *
 * - Vector conversion bought the most: one instruction turns 8 or 16 halves into floats.
 * - Fusion: a row's inputs come from memory once, and the second pass finds them in L1.
 * - Streaming stores write outputs without first reading the lines that they replace.
 * - The second pass prefetches a later row, so reads go on while it writes. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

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

/* NARROW past the cache, to an aligned address. */
#if defined(__AVX512F__)
#define STREAM(to, v) _mm256_stream_si256((__m256i *)(to), _mm512_cvtps_ph(v, 0))
#define FINISH_STREAMS() _mm_sfence()
#elif defined(__F16C__)
#define STREAM(to, v) _mm_stream_si128((__m128i *)(to), _mm256_cvtps_ph(v, 0))
#define FINISH_STREAMS() _mm_sfence()
#else
#define STREAM NARROW
#define FINISH_STREAMS()
#endif

enum { LINE = 32, AHEAD = 2048 }; /* in halves */

static inline float sum_of_squares(const f16 *x, const f16 *residual, int64_t H)
{
    floats squares = {0};
    float total = 0;
    int64_t i = 0;
    for (; i + LANES <= H; i += LANES) {
        floats sum = WIDEN(x + i) + WIDEN(residual + i);
        squares += sum * sum;
    }
    for (; i < H; i++) {
        float sum = (float)x[i] + (float)residual[i];
        total += sum * sum;
    }
    for (int lane = 0; lane < LANES; lane++)
        total += squares[lane];
    return total;
}

static inline void write_row(const f16 *x, const f16 *residual, const f16 *weight, f16 *y,
                             f16 *residual_out, int64_t H, float scale)
{
    bool aligned = H % LINE == 0;
    int64_t i = 0;
    for (; aligned && i < H; i += LINE) {
        __builtin_prefetch(x + i + AHEAD);
        __builtin_prefetch(residual + i + AHEAD);
        floats sums[LINE / LANES];
        for (int64_t v = 0; v < LINE / LANES; v++) {
            sums[v] = WIDEN(x + i + v * LANES) + WIDEN(residual + i + v * LANES);
            STREAM(residual_out + i + v * LANES, sums[v]);
        }
        for (int64_t v = 0; v < LINE / LANES; v++)
            STREAM(y + i + v * LANES, sums[v] * scale * WIDEN(weight + i + v * LANES));
    }
    for (; i + LANES <= H; i += LANES) {
        floats sum = WIDEN(x + i) + WIDEN(residual + i);
        NARROW(residual_out + i, sum);
        NARROW(y + i, sum * scale * WIDEN(weight + i));
    }
    for (; i < H; i++) {
        float sum = (float)x[i] + (float)residual[i];
        residual_out[i] = (f16)sum;
        y[i] = (f16)(sum * scale * (float)weight[i]);
    }
}

void run_kernel(const f16 *x, const f16 *residual, const f16 *weight, f16 *y, f16 *residual_out,
                int64_t B, int64_t H, float eps)
{
#pragma omp parallel
    {
#pragma omp for schedule(static) nowait
        for (int64_t at = 0; at < B * H; at += H) {
            float scale = 1 / sqrtf(sum_of_squares(x + at, residual + at, H) / (float)H + eps);
            write_row(x + at, residual + at, weight, y + at, residual_out + at, H, scale);
        }
        FINISH_STREAMS();
    }
}
