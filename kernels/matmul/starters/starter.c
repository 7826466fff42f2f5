/* matmul, a row of c at a time: add up the rows of b, each scaled by an element of a.
 *
 * What to try next:
 * - Every multiplication here loads and stores a sum. Keep a tile of c in registers instead.
 * - All of b is read again for each row. Work on panels of it that stay in cache.
 * - Convert halves a vector at a time (F16C, NEON), while packing those panels.
 * - Where c is small and K is long, give each thread a part of K. */
#include <stdint.h>
#include <stdlib.h>

typedef _Float16 f16;

#ifdef __cplusplus
extern "C" {
#endif

void run_kernel(const f16 *a, const f16 *b, f16 *c, int64_t M, int64_t N, int64_t K)
{
    float *right = (float *)malloc(K * N * sizeof(float));
#pragma omp parallel for
    for (int64_t i = 0; i < K * N; i++)
        right[i] = (float)b[i];

#pragma omp parallel for
    for (int64_t i = 0; i < M; i++) {
        float sum[N];
        for (int64_t j = 0; j < N; j++)
            sum[j] = 0;
        for (int64_t k = 0; k < K; k++) {
            float left = (float)a[i * K + k];
            for (int64_t j = 0; j < N; j++)
                sum[j] += left * right[k * N + j];
        }
        for (int64_t j = 0; j < N; j++)
            c[i * N + j] = (f16)sum[j];
    }
    free(right);
}

#ifdef __cplusplus
}
#endif
