/* fused_add_rmsnorm at the speed of memory.
 *
 * - Vector conversion bought the most: one instruction turns 8 or 16 halves into floats.
 * - Fusion: a row is read and converted once, and waits in L1 until its scale is known.
 * - Streaming stores write outputs without first reading the lines that they replace.
 * - One loop finishes a row, begins the next and prefetches beyond that, so reads and writes are
 *   always both in flight. */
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

/* In halves: a cache line, how far to prefetch, and the longest row to keep on the stack. */
enum { LINE = 32, AHEAD = 3072, MAX_STREAMED = 16384 };

typedef floats line[LINE / LANES];

/* Rounds and writes a whole cache line, past the cache. */
static inline void stream(f16 *to, const line values, float scale)
{
#if defined(__AVX512F__)
    __m512i low = _mm512_castsi256_si512(_mm512_cvtps_ph(values[0] * scale, 0));
    _mm512_stream_si512((__m512i *)to,
                        _mm512_inserti64x4(low, _mm512_cvtps_ph(values[1] * scale, 0), 1));
#elif defined(__F16C__)
    for (int v = 0; v < LINE / LANES; v += 2)
        _mm256_stream_si256((__m256i *)to + v / 2,
                            _mm256_set_m128i(_mm256_cvtps_ph(values[v + 1] * scale, 0),
                                             _mm256_cvtps_ph(values[v] * scale, 0)));
#else
    for (int v = 0; v < LINE / LANES; v++)
        NARROW(to + v * LANES, values[v] * scale);
#endif
}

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
    float eps;
} tensors;

static inline float scale_for(tensors t, float squares)
{
    return 1 / sqrtf(squares / (float)t.H + t.eps);
}

static void normalise_any_row(tensors t, int64_t row)
{
    const f16 *x = t.x + row * t.H, *residual = t.residual + row * t.H;
    f16 *y = t.y + row * t.H, *residual_out = t.residual_out + row * t.H;
    int64_t whole = t.H - t.H % LANES;
    floats squares = {0};
    for (int64_t i = 0; i < whole; i += LANES) {
        floats sum = WIDEN(x + i) + WIDEN(residual + i);
        NARROW(residual_out + i, sum);
        squares += sum * sum;
    }
    for (int64_t i = whole; i < t.H; i++) {
        float sum = (float)x[i] + (float)residual[i];
        residual_out[i] = (f16)sum;
        squares[0] += sum * sum;
    }
    float scale = scale_for(t, add_lanes(squares));
    for (int64_t i = 0; i < whole; i += LANES)
        NARROW(y + i, (WIDEN(x + i) + WIDEN(residual + i)) * scale * WIDEN(t.weight + i));
    for (int64_t i = whole; i < t.H; i++)
        y[i] = (f16)(((float)x[i] + (float)residual[i]) * scale * (float)t.weight[i]);
}

/* For one or more rows of whole cache lines. */
static void stream_rows(tensors t, int64_t first, int64_t end)
{
    int64_t lines = t.H / LINE;
    line weights[lines], unscaled[lines];
    for (int64_t v = 0; v < t.H / LANES; v++)
        ((floats *)weights)[v] = WIDEN(t.weight + v * LANES);
    float scale = 0;
    for (int64_t row = first; row < end; row++) {
        line squares = {0};
        for (int64_t n = 0, i = row * t.H; n < lines; n++, i += LINE) {
            __builtin_prefetch(t.x + i + AHEAD);
            __builtin_prefetch(t.residual + i + AHEAD);
            if (row > first)
                stream(t.y + i - t.H, unscaled[n], scale);
            line sums;
            for (int64_t v = 0; v < LINE / LANES; v++) {
                sums[v] = WIDEN(t.x + i + v * LANES) + WIDEN(t.residual + i + v * LANES);
                squares[v] += sums[v] * sums[v];
                unscaled[n][v] = sums[v] * weights[n][v];
            }
            stream(t.residual_out + i, sums, 1);
        }
        for (int v = 1; v < LINE / LANES; v++)
            squares[0] += squares[v];
        scale = scale_for(t, add_lanes(squares[0]));
    }
    for (int64_t n = 0; n < lines; n++)
        stream(t.y + (end - 1) * t.H + n * LINE, unscaled[n], scale);
#ifdef __F16C__
    _mm_sfence();
#endif
}

static void normalise_rows(tensors t, int64_t first, int64_t end)
{
    if (first < end && t.H % LINE == 0 && t.H <= MAX_STREAMED) {
        stream_rows(t, first, end);
        return;
    }
    for (int64_t row = first; row < end; row++)
        normalise_any_row(t, row);
}

void run_kernel(const f16 *x, const f16 *residual, const f16 *weight, f16 *y, f16 *residual_out,
                int64_t B, int64_t H, float eps)
{
    tensors t = {x, residual, weight, y, residual_out, H, eps};
    int64_t threads = omp_get_max_threads();
    if (threads == 1) { /* even a team of one costs microseconds when its code is out of cache */
        normalise_rows(t, 0, B);
        return;
    }
#pragma omp parallel for
    for (int64_t part = 0; part < threads; part++)
        normalise_rows(t, B * part / threads, B * (part + 1) / threads);
}
