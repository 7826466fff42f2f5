/* matmul, blocked for registers and caches.
 *
 * - A tile of c stays in registers, so each load feeds several multiplications. That bought the
 *   most.
 * - A panel of b is converted into L2, and then a few rows of a at a time into L1. Panels are deep,
 *   so most sums are rounded straight from the registers, and no whole matrix is ever in fp32.
 * - The next rows and the next panel are prefetched from inside the inner loop, a few lines at a
 *   time, so memory and arithmetic never wait for each other.
 * - Blocks shrink until every thread has one. If c is too small for that, K is split instead. */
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

enum {
    ROWS = LANES == 16 ? 8 : 4, /* of a tile */
    VECTORS = 3,                /* across a tile, at most */
    COLUMNS = VECTORS * LANES,
    DEPTH = 256,      /* terms in a panel, at most */
    PANEL = 64 << 10, /* floats in one */
    BLOCK = 1024,     /* rows of c in a task, at most */
    RUN = 32,         /* terms between two prefetches */
    LINE = 32,        /* halves in a cache line */
};

typedef floats tile[ROWS][VECTORS];

typedef struct {
    float a[ROWS][DEPTH + LANES]; /* padded, so that the rows fall in different cache sets */
    floats b[PANEL / LANES];
    /* Sums between panels. A panel that is not the only one is at least half as deep as can be. */
    tile c[(BLOCK / ROWS + 1) * (2 * PANEL / DEPTH / COLUMNS)];
} workspace;

/* A block of c and a range of terms. The result goes to `partial` in fp32 if that is not NULL. */
typedef struct {
    const f16 *a, *b;
    f16 *c;
    float *partial;
    int64_t rows, columns, terms, N, K;
} task;

/* Of a task's b. */
typedef struct {
    int64_t column, width, first, depth;
} panel;

static inline int64_t least(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t parts_of(int64_t size, int64_t part)
{
    return (size + part - 1) / part;
}

/* The multiple of `unit` that cuts `size` into that many parts. */
static inline int64_t share_of(int64_t size, int64_t parts, int64_t unit)
{
    return parts_of(parts_of(size, parts), unit) * unit;
}

/* With zeros past `count`. */
static inline floats load(const f16 *from, int64_t count)
{
    if (count >= LANES)
        return WIDEN(from);
    f16 padded[LANES] = {0};
    memcpy(padded, from, count * sizeof(f16));
    return WIDEN(padded);
}

/* How wide the next tile is, with that many columns left. One vector alone would be slow. */
static inline int64_t vectors_for(int64_t columns)
{
    int64_t left = parts_of(columns, LANES);
    return left == VECTORS + 1 ? VECTORS - 1 : least(left, VECTORS);
}

/* In the order that the tiles read it. */
static void pack_panel(floats *to, const task *t, panel p)
{
    for (int64_t j = 0, vectors; j < p.width; j += vectors * LANES) {
        vectors = vectors_for(p.width - j);
        const f16 *row = t->b + p.first * t->N + p.column + j;
        for (int64_t k = 0; k < p.depth; k++, row += t->N) {
            for (int64_t v = 0; v < vectors; v++)
                *to++ = load(row + v * LANES, p.width - j - v * LANES);
        }
    }
}

static void pack_rows(workspace *own, const task *t, panel p, int64_t i)
{
    for (int64_t r = 0; r < least(ROWS, t->rows - i); r++) {
        const f16 *row = t->a + (i + r) * t->K + p.first;
        for (int64_t k = 0; k < p.depth; k += LANES)
            *(floats *)&own->a[r][k] = load(row + k, p.depth - k);
    }
}

/* Walks the lines of a rectangle of halves, `pace` at a time. */
typedef struct {
    const f16 *row;
    int64_t rows_left, width, stride, column, pace;
} prefetcher;

static prefetcher prefetcher_for(const f16 *start, int64_t rows, int64_t width, int64_t stride,
                                 int64_t steps)
{
    /* A row may begin in the middle of a line. */
    width += ((uintptr_t)start / sizeof(f16) | stride) % LINE ? LINE - 1 : 0;
    return (prefetcher){start,  rows, width,
                        stride, 0,    parts_of(rows * parts_of(width, LINE), steps)};
}

static inline void prefetch(prefetcher *p)
{
    for (int64_t lines = p->pace; lines > 0 && p->rows_left > 0; lines--) {
        __builtin_prefetch(p->row + p->column, 0, 2);
        p->column += LINE;
        if (p->column >= p->width) {
            p->column = 0;
            p->row += p->stride;
            p->rows_left--;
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

static void store_any_tile(const task *t, int64_t i, int64_t j, int64_t count, tile sums)
{
    for (int64_t r = 0; r < least(ROWS, t->rows - i); r++) {
        if (t->partial) {
            memcpy(t->partial + (i + r) * t->N + j, sums[r], count * sizeof(float));
            continue;
        }
        f16 rounded[COLUMNS];
        for (int v = 0; v < VECTORS; v++)
            NARROW(rounded + v * LANES, sums[r][v]);
        memcpy(t->c + (i + r) * t->N + j, rounded, count * sizeof(f16));
    }
}

#define EACH_SUM                                                                                   \
    _Pragma("GCC unroll 8") for (int r = 0; r < ROWS; r++)                                         \
        _Pragma("GCC unroll 3") for (int v = 0; v < vectors; v++)

/* Sums stay in registers only if their number is a constant. */
__attribute__((always_inline)) static inline void multiply_tile(const workspace *own, const task *t,
                                                                panel p, int64_t i, int64_t j,
                                                                tile kept, prefetcher next[2],
                                                                const int vectors)
{
    int is_last = p.first + p.depth == t->terms;
    f16 *c = t->c + i * t->N + p.column + j;
    tile sums;
    EACH_SUM sums[r][v] = p.first > 0 ? kept[r][v] : (floats){0};
    /* Two pointers with constant offsets, which leave the loop little to do but multiply. */
    const float *a = own->a[0];
    const floats *b = own->b + j / LANES * p.depth;
    for (int64_t left = p.depth; left > 0; left -= RUN) {
        prefetch(&next[0]);
        prefetch(&next[1]);
#pragma GCC unroll 2
        for (int64_t k = least(left, RUN); k > 0; k--, a++, b += vectors) {
            floats terms[VECTORS];
#pragma GCC unroll 3
            for (int v = 0; v < vectors; v++)
                terms[v] = in_register(b[v]);
            EACH_SUM sums[r][v] += a[r * (DEPTH + LANES)] * terms[v];
        }
    }

    if (is_last && !t->partial && i + ROWS <= t->rows && j + vectors * LANES <= p.width) {
        EACH_SUM NARROW(c + r * t->N + v * LANES, sums[r][v]);
        return;
    }
    EACH_SUM kept[r][v] = sums[r][v];
    if (is_last)
        store_any_tile(t, i, p.column + j, least(vectors * LANES, p.width - j), kept);
}

static void multiply_panel(workspace *own, const task *t, panel p, panel coming)
{
    int64_t runs = parts_of(p.width, COLUMNS) * parts_of(p.depth, RUN);
    prefetcher next[2] = {prefetcher_for(t->b + coming.first * t->N + coming.column, coming.depth,
                                         coming.width, t->N, runs * parts_of(t->rows, ROWS))};
    pack_panel(own->b, t, p);
    tile *kept = own->c;
    for (int64_t i = 0; i < t->rows; i += ROWS) {
        int64_t row = i + ROWS < t->rows ? i + ROWS : 0;
        panel of_row = row ? p : coming;
        next[1] = prefetcher_for(t->a + row * t->K + of_row.first, least(ROWS, t->rows - row),
                                 of_row.depth, t->K, runs);
        pack_rows(own, t, p, i);
        for (int64_t j = 0, vectors; j < p.width; j += vectors * LANES) {
            vectors = vectors_for(p.width - j);
            if (vectors == 3)
                multiply_tile(own, t, p, i, j, *kept, next, 3);
            else if (vectors == 2)
                multiply_tile(own, t, p, i, j, *kept, next, 2);
            else
                multiply_tile(own, t, p, i, j, *kept, next, 1);
            kept += p.depth < t->terms;
        }
    }
}

static void multiply_block(task t)
{
    static _Thread_local workspace *own;
    if (!own) {
        own = aligned_alloc(64, sizeof *own);
        memset(own, 0, sizeof *own);
    }
    int64_t depth = share_of(t.terms, parts_of(t.terms, DEPTH), LINE);
    int64_t widest = PANEL / depth / COLUMNS * COLUMNS;
    int64_t width = share_of(t.columns, parts_of(t.columns, widest), COLUMNS);
    panel p = {0, least(width, t.columns), 0, least(depth, t.terms)};
    while (p.width > 0) {
        /* Down b, and then across. The one past the end is empty. */
        panel coming = {p.column, p.width, p.first + p.depth, 0};
        if (coming.first == t.terms)
            coming =
                (panel){p.column + p.width, least(width, t.columns - p.column - p.width), 0, 0};
        coming.depth = coming.width > 0 ? least(depth, t.terms - coming.first) : 0;
        multiply_panel(own, &t, p, coming);
        p = coming;
    }
}

void run_kernel(const f16 *a, const f16 *b, f16 *c, int64_t M, int64_t N, int64_t K)
{
    int64_t threads = omp_get_max_threads(), down = parts_of(M, BLOCK), across = 1;
    while (down * across % threads != 0 && (M / down > 96 || N / across > 96)) {
        if (M / down >= N / across)
            down++;
        else
            across++;
    }
    int64_t height = share_of(M, down, ROWS);
    int64_t width = share_of(N, across, COLUMNS);
    int64_t splits = least(threads / (down * across), K / (2 * DEPTH));
    float *partials = splits > 1 ? malloc(splits * M * N * sizeof(float)) : NULL;
    if (!partials)
        splits = 1;

#pragma omp parallel for collapse(3) schedule(dynamic)
    for (int64_t split = 0; split < splits; split++) {
        for (int64_t i = 0; i < M; i += height) {
            for (int64_t j = 0; j < N; j += width) {
                int64_t k = K * split / splits;
                multiply_block((task){
                    .a = a + i * K + k,
                    .b = b + k * N + j,
                    .c = c + i * N + j,
                    .partial = partials ? partials + (split * M + i) * N + j : NULL,
                    .rows = least(height, M - i),
                    .columns = least(width, N - j),
                    .terms = K * (split + 1) / splits - k,
                    .N = N,
                    .K = K,
                });
            }
        }
    }
    if (!partials)
        return;
#pragma omp parallel for
    for (int64_t i = 0; i < M * N; i++) {
        float sum = 0;
        for (int64_t split = 0; split < splits; split++)
            sum += partials[split * M * N + i];
        c[i] = (f16)sum;
    }
    free(partials);
}
