/* fused_add_rmsnorm as an eager framework runs it: in fp32, each operator a pass over a whole
 * tensor. An operator writes over an operand that is no longer needed. */
#include <math.h>
#include <stdlib.h>

#include "common/half.h"

#define EACH_ROW _Pragma("omp for schedule(static)") for (int64_t row = 0; row < B; row++)

VECTORISED static void add(float *to, const float *other, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        to[i] += other[i];
}

VECTORISED static void multiply(float *to, const float *left, const float *right, int64_t count)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        to[i] = left[i] * right[i];
}

VECTORISED static void scale(float *to, float factor, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        to[i] *= factor;
}

VECTORISED static float mean(const float *values, int64_t count)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (float)count;
}

void run_kernel(const uint16_t *x, const uint16_t *residual, const uint16_t *weight, uint16_t *y,
                uint16_t *residual_out, int64_t B, int64_t H, float eps)
{
    static float *scratch;
    static int64_t capacity;
    int64_t needed = 2 * B * H + H + B;
    if (needed > capacity) {
        free(scratch);
        capacity = (needed + 15) / 16 * 16;
        scratch = aligned_alloc(64, capacity * sizeof(float));
        if (!scratch)
            abort();
    }
    float *sum = scratch, *other = sum + B * H, *gain = other + B * H, *inverse_rms = gain + H;

    f16_to_floats(weight, gain, H);
#pragma omp parallel
    {
        EACH_ROW f16_to_floats(x + row * H, sum + row * H, H);
        EACH_ROW f16_to_floats(residual + row * H, other + row * H, H);
        EACH_ROW add(sum + row * H, other + row * H, H);
        EACH_ROW f16_from_floats(sum + row * H, residual_out + row * H, H);
        EACH_ROW multiply(other + row * H, sum + row * H, sum + row * H, H);
        EACH_ROW inverse_rms[row] = 1 / sqrtf(mean(other + row * H, H) + eps);
        EACH_ROW scale(sum + row * H, inverse_rms[row], H);
        EACH_ROW multiply(sum + row * H, sum + row * H, gain, H);
        EACH_ROW f16_from_floats(sum + row * H, y + row * H, H);
    }
}
