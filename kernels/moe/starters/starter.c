/* moe, an expert at a time, with every product as plain dot products in fp32.
 *
 * What to try next:
 * - A dot product loads two values for each multiplication. Keep a tile of sums in registers, so
 *   that each load serves several.
 * - Convert halves a vector at a time (F16C, NEON), into panels that stay in cache.
 * - Compute gate and up together, and apply a vectorised SiLU while they are in registers. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

typedef _Float16 f16;

/* to (m, n) = left (m, k) · weights (n, k)ᵀ */
static void linear(float *to, const float *left, const f16 *weights, int64_t m, int64_t n,
                   int64_t k)
{
#pragma omp parallel for
    for (int64_t j = 0; j < n; j++) {
        float weight[k];
        for (int64_t p = 0; p < k; p++)
            weight[p] = (float)weights[j * k + p];
        for (int64_t i = 0; i < m; i++) {
            float sum = 0;
#pragma omp simd reduction(+ : sum)
            for (int64_t p = 0; p < k; p++)
                sum += left[i * k + p] * weight[p];
            to[i * n + j] = sum;
        }
    }
}

#ifdef __cplusplus
extern "C" {
#endif

void run_kernel(const f16 *stacked_expert_tokens, const f16 *gate_w, const f16 *up_w,
                const f16 *down_w, const float *routed_expert_weights, const int32_t *group_sizes,
                const int32_t *group_offsets, const int32_t *group_padded_offsets,
                const int32_t *group_idx_for_bx, f16 *out, int64_t E, int64_t H, int64_t I,
                int64_t N, int64_t P)
{
    (void)group_idx_for_bx, (void)N, (void)P;
    for (int64_t e = 0; e < E; e++) {
        int64_t rows = group_sizes[e], start = group_padded_offsets[e] * H;
        if (rows == 0)
            continue;
        float *x = (float *)calloc(rows * (2 * H + 2 * I), sizeof(float));
        float *y = x + rows * H, *gate = y + rows * H, *up = gate + rows * I;

        for (int64_t i = 0; i < rows * H; i++)
            x[i] = (float)stacked_expert_tokens[start + i];
        linear(gate, x, gate_w + e * I * H, rows, I, H);
        linear(up, x, up_w + e * I * H, rows, I, H);
        for (int64_t i = 0; i < rows * I; i++)
            gate[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
        linear(y, gate, down_w + e * H * I, rows, H, I);
        for (int64_t r = 0; r < rows; r++) {
            float routing = routed_expert_weights[group_offsets[e] + r];
            for (int64_t h = 0; h < H; h++)
                out[start + r * H + h] = (f16)(y[r * H + h] * routing);
        }
        free(x);
    }
}

#ifdef __cplusplus
}
#endif
