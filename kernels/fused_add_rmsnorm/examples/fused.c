/* fused_add_rmsnorm at the speed of memory.
 *
 * - Vector conversion bought the most: one instruction turns 8 or 16 halves into floats.
 * - Fusion: a row's inputs come from memory once, and the second pass finds them in L1.
 * - Streaming stores write outputs without first reading the lines that they replace.
 * - One loop writes a row, sums the squares of the next and prefetches beyond that, so reads and
 *   writes are always both in flight. */
#include <math.h>
#include <omp.h>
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

static inline float add_lanes(floats v)
{
#pragma GCC unroll 4
    for (int round = 1; round <= __builtin_ctz(LANES); round++) {
#pragma GCC unroll 8
        for (int lane = 0; lane < LANES >> round; lane++)
            v[lane] += v[lane + (LANES >> round)];
    }
    return v[0];
}

typedef struct {
    const f16 *x, *residual, *weight;
    f16 *y, *residual_out;
    int64_t H;
} tensors;

static float sum_of_squares(tensors t, int64_t row)
{
    floats squares = {0};
    float rest = 0;
    int64_t i = row * t.H, end = i + t.H;
    for (; i + LANES <= end; i += LANES) {
        floats sum = WIDEN(t.x + i) + WIDEN(t.residual + i);
        squares += sum * sum;
    }
    for (; i < end; i++) {
        float sum = (float)t.x[i] + (float)t.residual[i];
        rest += sum * sum;
    }
    return add_lanes(squares) + rest;
}

static void write_any_row(tensors t, int64_t row, float scale)
{
    int64_t column = 0, i = row * t.H;
    for (; column + LANES <= t.H; column += LANES, i += LANES) {
        floats sum = WIDEN(t.x + i) + WIDEN(t.residual + i);
        NARROW(t.residual_out + i, sum);
        NARROW(t.y + i, sum * scale * WIDEN(t.weight + column));
    }
    for (; column < t.H; column++, i++) {
        float sum = (float)t.x[i] + (float)t.residual[i];
        t.residual_out[i] = (f16)sum;
        t.y[i] = (f16)(sum * scale * (float)t.weight[column]);
    }
}

/* For rows of whole cache lines. Returns the sum of squares of the next row. */
static inline float stream_row(tensors t, int64_t row, float scale)
{
    floats squares = {0};
    for (int64_t column = 0, i = row * t.H; column < t.H; column += LINE, i += LINE) {
        __builtin_prefetch(t.x + i + t.H + AHEAD);
        __builtin_prefetch(t.residual + i + t.H + AHEAD);
        floats sums[LINE / LANES];
        for (int64_t v = 0; v < LINE; v += LANES) {
            floats next = WIDEN(t.x + i + t.H + v) + WIDEN(t.residual + i + t.H + v);
            squares += next * next;
            sums[v / LANES] = WIDEN(t.x + i + v) + WIDEN(t.residual + i + v);
        }
        for (int64_t v = 0; v < LINE; v += LANES)
            STREAM(t.residual_out + i + v, sums[v / LANES]);
        for (int64_t v = 0; v < LINE; v += LANES)
            STREAM(t.y + i + v, sums[v / LANES] * scale * WIDEN(t.weight + column + v));
    }
    return add_lanes(squares);
}

static void normalise_rows(tensors t, int64_t first, int64_t end, float eps)
{
    float squares = first < end ? sum_of_squares(t, first) : 0;
    for (int64_t row = first; row < end; row++) {
        float scale = 1 / sqrtf(squares / (float)t.H + eps);
        if (row + 1 < end && t.H % LINE == 0) {
            squares = stream_row(t, row, scale);
        } else {
            write_any_row(t, row, scale);
            squares = row + 1 < end ? sum_of_squares(t, row + 1) : 0;
        }
    }
    FINISH_STREAMS();
}

void run_kernel(const f16 *x, const f16 *residual, const f16 *weight, f16 *y, f16 *residual_out,
                int64_t B, int64_t H, float eps)
{
    tensors t = {x, residual, weight, y, residual_out, H};
    int64_t threads = omp_get_max_threads();
    if (threads == 1) { /* even a team of one costs microseconds when its code is out of cache */
        normalise_rows(t, 0, B, eps);
        return;
    }
#pragma omp parallel for
    for (int64_t part = 0; part < threads; part++)
        normalise_rows(t, B * part / threads, B * (part + 1) / threads, eps);
}
