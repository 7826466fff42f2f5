/* nsa, a token and a KV head at a time: gather the keys and values that count, then attend with
 * each query head of the group.
 *
 * What to try next:
 * - Convert halves a vector at a time (F16C, NEON), and each key once, not once for each token.
 * - The heads of a group share their keys. Put the heads in the lanes of a vector, and neither the
 *   dot products nor the softmax need a horizontal sum.
 * - Vectorise exp, and keep the output's sums in registers. */
#include <math.h>
#include <stdint.h>

typedef _Float16 f16;

static void attend(f16 *output, const f16 *q, const float *keys, const float *values, int64_t count,
                   int64_t D)
{
    float query[D], sum[D], scores[count], top = -INFINITY, total = 0;
    for (int64_t d = 0; d < D; d++) {
        query[d] = (float)q[d];
        sum[d] = 0;
    }
    for (int64_t i = 0; i < count; i++) {
        float dot = 0;
#pragma omp simd reduction(+ : dot)
        for (int64_t d = 0; d < D; d++)
            dot += query[d] * keys[i * D + d];
        scores[i] = dot / sqrtf((float)D);
        top = fmaxf(top, scores[i]);
    }
    for (int64_t i = 0; i < count; i++) {
        float weight = expf(scores[i] - top);
        total += weight;
        for (int64_t d = 0; d < D; d++)
            sum[d] += weight * values[i * D + d];
    }
    for (int64_t d = 0; d < D; d++)
        output[d] = (f16)(sum[d] / total);
}

#ifdef __cplusplus
extern "C" {
#endif

void run_kernel(const f16 *q, const f16 *k, const f16 *v, const int32_t *block_indices, f16 *output,
                int64_t B, int64_t seq_len, int64_t H, int64_t HQ, int64_t D, int64_t S,
                int64_t block_size, int64_t is_causal)
{
#pragma omp parallel for
    for (int64_t row = 0; row < B * seq_len * H; row++) {
        int64_t b = row / H / seq_len, token = row / H % seq_len, kv_head = row % H;
        int64_t limit = is_causal ? token + 1 : seq_len, count = 0;
        float keys[S * block_size * D], values[S * block_size * D];
        for (int64_t slot = 0; slot < S; slot++) {
            /* An unused slot starts past the limit. */
            int64_t first = block_indices[row * S + slot] * block_size;
            for (int64_t t = first; t < first + block_size && t < limit; t++, count++) {
                int64_t start = ((b * seq_len + t) * H + kv_head) * D;
                for (int64_t d = 0; d < D; d++) {
                    keys[count * D + d] = (float)k[start + d];
                    values[count * D + d] = (float)v[start + d];
                }
            }
        }
        for (int64_t head = row * (HQ / H); head < (row + 1) * (HQ / H); head++)
            attend(output + head * D, q + head * D, keys, values, count, D);
    }
}

#ifdef __cplusplus
}
#endif
