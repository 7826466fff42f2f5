/* moe as an eager framework runs it: a loop over the experts, in fp32, each operator a pass over
 * whole tensors and each product a call of BLAS. */
#include <cblas.h>
#include <omp.h>
#include <stdlib.h>

#include "common/half.h"
#include "vector_exp.h"

#undef I /* the imaginary unit, from <complex.h> by way of <cblas.h> */

#define EACH_ROW(count) _Pragma("omp for schedule(static)") for (int64_t r = 0; r < (count); r++)

VECTORISED static void silu(float *values, int64_t count)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        values[i] /= 1 + expf(-values[i]);
}

VECTORISED static void multiply(float *to, const float *other, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        to[i] *= other[i];
}

/* to (m, n) = left (m, k) · weights (n, k)ᵀ, through the fp32 copy `upcast`. Each thread of the
 * team takes a share of the n columns. */
static void linear(float *to, const float *left, const uint16_t *weights, float *upcast, int64_t m,
                   int64_t n, int64_t k)
{
    int64_t threads = omp_get_num_threads(), share = ((n + threads - 1) / threads + 15) / 16 * 16;
#pragma omp for schedule(static)
    for (int64_t first = 0; first < n; first += share) {
        int64_t columns = n - first < share ? n - first : share;
        f16_to_floats(weights + first * k, upcast + first * k, columns * k);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)m, (int)columns, (int)k, 1, left,
                    (int)k, upcast + first * k, (int)k, 0, to + first, (int)n);
    }
}

void run_kernel(const uint16_t *stacked_expert_tokens, const uint16_t *gate_w, const uint16_t *up_w,
                const uint16_t *down_w, const float *routed_expert_weights,
                const int32_t *group_sizes, const int32_t *group_offsets,
                const int32_t *group_padded_offsets, const int32_t *group_idx_for_bx, uint16_t *out,
                int64_t E, int64_t H, int64_t I, int64_t N, int64_t P)
{
    (void)group_idx_for_bx, (void)N, (void)P;
    int64_t most = 0;
    for (int64_t e = 0; e < E; e++)
        most = group_sizes[e] > most ? group_sizes[e] : most;

    static float *scratch;
    static int64_t held;
    if (H * I + most * (H + 2 * I) > held) {
        held = H * I + most * (H + 2 * I);
        free(scratch);
        if (posix_memalign((void **)&scratch, 64, held * sizeof(float)) != 0)
            abort();
    }
    float *weights = scratch, *x = weights + H * I, *gate = x + most * H, *up = gate + most * I;

#pragma omp parallel
    for (int64_t e = 0; e < E; e++) {
        int64_t rows = group_sizes[e], start = group_padded_offsets[e] * H;
        const float *routing = routed_expert_weights + group_offsets[e];
        if (rows == 0)
            continue;
        EACH_ROW(rows) f16_to_floats(stacked_expert_tokens + start + r * H, x + r * H, H);
        linear(gate, x, gate_w + e * H * I, weights, rows, I, H);
        linear(up, x, up_w + e * H * I, weights, rows, I, H);
        EACH_ROW(rows) silu(gate + r * I, I);
        EACH_ROW(rows) multiply(gate + r * I, up + r * I, I);
        linear(x, gate, down_w + e * H * I, weights, rows, H, I);
        EACH_ROW(rows) cblas_sscal((int)H, routing[r], x + r * H, 1);
        EACH_ROW(rows) f16_from_floats(x + r * H, out + start + r * H, H);
    }
}
