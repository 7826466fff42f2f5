/* mla in three steps for each batch entry and KV head: scores, softmax, weighted sum.
 *
 * What to try next:
 * - The cache is converted to a large fp32 copy and then read once for each head. Take a tile of
 *   positions that fits in L1, and finish with it: an online softmax makes that possible.
 * - Convert halves a vector at a time (F16C, NEON), and vectorise exp.
 * - All 16 heads share each key, so both products can keep a tile of sums in registers. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

typedef _Float16 f16;

static void widen(float *to, const f16 *from, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        to[i] = (float)from[i];
}

/* One head. A row of `query` or `keys` is dim elements and then pe_dim, `width` in all. */
static void attend(f16 *output, const float *query, const float *keys, float *scores,
                   int64_t kv_ctx, int64_t dim, int64_t width)
{
    float top = -INFINITY;
    for (int64_t t = 0; t < kv_ctx; t++) {
        float dot = 0;
#pragma omp simd reduction(+ : dot)
        for (int64_t d = 0; d < width; d++)
            dot += query[d] * keys[t * width + d];
        scores[t] = dot / sqrtf((float)width);
        top = fmaxf(top, scores[t]);
    }

    float total = 0, sum[dim];
    for (int64_t d = 0; d < dim; d++)
        sum[d] = 0;
    for (int64_t t = 0; t < kv_ctx; t++) {
        float weight = expf(scores[t] - top);
        total += weight;
        for (int64_t d = 0; d < dim; d++)
            sum[d] += weight * keys[t * width + d];
    }
    for (int64_t d = 0; d < dim; d++)
        output[d] = (f16)(sum[d] / total);
}

#ifdef __cplusplus
extern "C" {
#endif

void run_kernel(const f16 *q, const f16 *q_pe, const f16 *kv, const f16 *k_pe, f16 *output,
                int64_t batch, int64_t heads, int64_t kv_heads, int64_t kv_ctx, int64_t dim,
                int64_t pe_dim)
{
    int64_t width = dim + pe_dim, group = heads / kv_heads;
    float *keys = (float *)malloc(kv_ctx * (width + group) * sizeof(float));
    float *scores = keys + kv_ctx * width;
    for (int64_t b = 0; b < batch; b++) {
        for (int64_t kv_head = 0; kv_head < kv_heads; kv_head++) {
#pragma omp parallel for
            for (int64_t t = 0; t < kv_ctx; t++) {
                int64_t key = (b * kv_ctx + t) * kv_heads + kv_head;
                widen(keys + t * width, kv + key * dim, dim);
                widen(keys + t * width + dim, k_pe + key * pe_dim, pe_dim);
            }
#pragma omp parallel for
            for (int64_t h = 0; h < group; h++) {
                int64_t row = b * heads + kv_head * group + h;
                float query[width];
                widen(query, q + row * dim, dim);
                widen(query + dim, q_pe + row * pe_dim, pe_dim);
                attend(output + row * dim, query, keys, scores + h * kv_ctx, kv_ctx, dim, width);
            }
        }
    }
    free(keys);
}

#ifdef __cplusplus
}
#endif
