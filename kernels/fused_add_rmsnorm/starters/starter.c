/* fused_add_rmsnorm, a row at a time: one pass for the sum of squares, one for the outputs.
 *
 * What to try next:
 * - Most compilers convert these halves one by one. F16C and NEON convert a vector at once.
 * - Keep the row's sums from the first pass instead of converting and adding again.
 * - Inputs start out of cache, so prefetch. Outputs are never read, so stream them. */
#include <math.h>
#include <stdint.h>

typedef _Float16 f16;

#ifdef __cplusplus
extern "C" {
#endif

void run_kernel(const f16 *x, const f16 *residual, const f16 *weight, f16 *y, f16 *residual_out,
                int64_t B, int64_t H, float eps)
{
#pragma omp parallel for
    for (int64_t row = 0; row < B; row++) {
        int64_t start = row * H;
        float squares = 0;
#pragma omp simd reduction(+ : squares)
        for (int64_t i = 0; i < H; i++) {
            float sum = (float)x[start + i] + (float)residual[start + i];
            squares += sum * sum;
        }
        float scale = 1 / sqrtf(squares / (float)H + eps);
        for (int64_t i = 0; i < H; i++) {
            float sum = (float)x[start + i] + (float)residual[start + i];
            residual_out[start + i] = (f16)sum;
            y[start + i] = (f16)(sum * scale * (float)weight[i]);
        }
    }
}

#ifdef __cplusplus
}
#endif
