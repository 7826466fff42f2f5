/* matmul as an eager framework runs it: upcast both inputs, call BLAS, round the result. */
#include <cblas.h>
#include <omp.h>
#include <stdlib.h>

#include "common/half.h"

/* A thread's part of a range. */
typedef struct {
    int64_t first, count;
} share;

static share share_of(int64_t size, int64_t part, int64_t parts)
{
    return (share){size * part / parts, size * (part + 1) / parts - size * part / parts};
}

/* How many parts to cut the rows of c into, so that each thread's block has the least to read. */
static int64_t row_parts(int64_t m, int64_t n, int64_t threads)
{
    int64_t best = 1;
    for (int64_t parts = 2; parts <= threads; parts++) {
        if (threads % parts == 0 &&
            m * (threads / parts) + n * parts <= m * (threads / best) + n * best)
            best = parts;
    }
    return best;
}

void run_kernel(const uint16_t *a, const uint16_t *b, uint16_t *c, int64_t M, int64_t N, int64_t K)
{
    static float *left;
    static int64_t room;
    if (room < M * K + K * N + M * N) {
        room = M * K + K * N + M * N;
        free(left);
        if (posix_memalign((void **)&left, 64, room * sizeof(float)) != 0)
            abort();
    }
    float *right = left + M * K, *product = right + K * N;

#pragma omp parallel
    {
        int64_t me = omp_get_thread_num(), threads = omp_get_num_threads();
        share of_a = share_of(M * K, me, threads), of_b = share_of(K * N, me, threads);
        f16_to_floats(a + of_a.first, left + of_a.first, of_a.count);
        f16_to_floats(b + of_b.first, right + of_b.first, of_b.count);
#pragma omp barrier
        int64_t down = row_parts(M, N, threads), across = threads / down;
        share rows = share_of(M, me / across, down), columns = share_of(N, me % across, across);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, (int)rows.count, (int)columns.count,
                    (int)K, 1, left + rows.first * K, (int)K, right + columns.first, (int)N, 0,
                    product + rows.first * N + columns.first, (int)N);
#pragma omp barrier
        share of_c = share_of(M * N, me, threads);
        f16_from_floats(product + of_c.first, c + of_c.first, of_c.count);
    }
}
