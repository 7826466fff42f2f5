/* Expected outputs of fused_add_rmsnorm: fp32, with the sum of squares in fp64. */
#include <math.h>

#include "problems/plugin.h"

enum { ELEMENTS_PER_TASK = 32768 };

typedef struct {
    const uint16_t *x, *residual;
    const float *weight;
    uint16_t *y, *residual_out;
    int64_t width;
    double eps;
    const int64_t *rows;
} job;

/* Returns the sum of the squares of the sums. */
VECTORISED static double add_to(float *sum, const float *addend, int64_t count)
{
    double squares = 0;
#pragma omp simd reduction(+ : squares)
    for (int64_t i = 0; i < count; i++) {
        sum[i] += addend[i];
        squares += (double)sum[i] * sum[i];
    }
    return squares;
}

VECTORISED static void normalise(float *row, float scale, const float *weight, int64_t count)
{
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        row[i] = row[i] * scale * weight[i];
}

static void compute_rows(void *context, int64_t begin, int64_t end)
{
    const job *self = context;
    int64_t width = self->width;
    float *row = kj_alloc(2 * width, sizeof(float)), *addend = row + width;
    for (int64_t i = begin; i < end; i++) {
        int64_t start = self->rows[i] * width;
        f16_to_floats(self->x + start, row, width);
        f16_to_floats(self->residual + start, addend, width);
        double mean_square = add_to(row, addend, width) / (double)width;
        f16_from_floats(row, self->residual_out + start, width);
        normalise(row, (float)(1 / sqrt(mean_square + self->eps)), self->weight, width);
        f16_from_floats(row, self->y + start, width);
    }
    free(row);
}

static void reference(const kj_call *call, const int64_t *rows, int64_t row_count)
{
    int64_t width = kj_size(call, "H");
    float *weight = kj_alloc(width, sizeof(float));
    f16_to_floats(kj_tensor(call, "weight"), weight, width);
    job self = {
        .x = kj_tensor(call, "x"),
        .residual = kj_tensor(call, "residual"),
        .weight = weight,
        .y = kj_tensor(call, "y"),
        .residual_out = kj_tensor(call, "residual_out"),
        .width = width,
        .eps = (float)kj_real(call, "eps"), /* as the kernel receives it */
        .rows = rows,
    };
    call->parallel_for(row_count, ELEMENTS_PER_TASK / width + 1, compute_rows, &self);
    free(weight);
}

const kj_plugin kjudge_plugin = {.version = KJ_PLUGIN_VERSION, .reference = reference};
