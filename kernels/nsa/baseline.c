/* nsa as an eager framework runs it: in fp32, each operator a pass over whole tensors. Every
 * token's keys and values are gathered, and the products are batches of calls of BLAS. */
#include <cblas.h>
#include <stdlib.h>
#include <string.h>

#include "common/half.h"
#include "vector_exp.h"

/* A row is one token and one KV head. */
#define EACH_ROW _Pragma("omp for schedule(static)") for (int64_t r = 0; r < rows; r++)

typedef struct {
    const int32_t *indices;
    int64_t length, kv_heads, dim, slots, block_size, causal;
} selection;

/* A position past the end is clamped, and masked later. */
static void gather(float *to, const float *from, const selection *s, int64_t row)
{
    int64_t token = row / s->kv_heads % s->length;
    for (int64_t slot = 0; slot < s->slots; slot++) {
        int64_t first = s->indices[row * s->slots + slot] * s->block_size;
        for (int64_t t = first; t < first + s->block_size; t++, to += s->dim) {
            int64_t position = t < s->length ? t : s->length - 1;
            memcpy(to, from + (row + (position - token) * s->kv_heads) * s->dim,
                   s->dim * sizeof(float));
        }
    }
}

/* The scores of a row are (keys, heads). */
VECTORISED static void mask(float *scores, int64_t heads, const selection *s, int64_t row)
{
    int64_t limit = s->causal ? row / s->kv_heads % s->length + 1 : s->length;
    for (int64_t slot = 0; slot < s->slots; slot++) {
        int64_t first = s->indices[row * s->slots + slot] * s->block_size;
        for (int64_t t = first; t < first + s->block_size; t++, scores += heads) {
            if (t < limit)
                continue;
            for (int64_t h = 0; h < heads; h++)
                scores[h] = -INFINITY;
        }
    }
}

VECTORISED static void softmax(float *scores, int64_t keys, int64_t heads)
{
    float top[heads], total[heads];
    memcpy(top, scores, sizeof top);
    memset(total, 0, sizeof total);
    for (int64_t i = heads; i < keys * heads; i += heads) {
#pragma omp simd
        for (int64_t h = 0; h < heads; h++)
            top[h] = scores[i + h] > top[h] ? scores[i + h] : top[h];
    }
    for (int64_t i = 0; i < keys * heads; i += heads) {
#pragma omp simd
        for (int64_t h = 0; h < heads; h++) {
            /* The vector expf leaves its fast path for a result that underflows. */
            float exponent = scores[i + h] - top[h];
            float power = expf(exponent < -80 ? -80 : exponent);
            scores[i + h] = exponent < -80 ? 0 : power;
            total[h] += scores[i + h];
        }
    }
    for (int64_t i = 0; i < keys * heads; i += heads) {
#pragma omp simd
        for (int64_t h = 0; h < heads; h++)
            scores[i + h] /= total[h];
    }
}

void run_kernel(const uint16_t *q, const uint16_t *k, const uint16_t *v,
                const int32_t *block_indices, uint16_t *output, int64_t B, int64_t seq_len,
                int64_t H, int64_t HQ, int64_t D, int64_t S, int64_t block_size, int64_t is_causal)
{
    selection chosen = {block_indices, seq_len, H, D, S, block_size, is_causal};
    int64_t rows = B * seq_len * H, group = HQ / H, keys = S * block_size;
    int64_t q_size = group * D, kv_size = keys * D, score_size = keys * group; /* of a row */

    static float *heads;
    static int64_t floats;
    if (floats < rows * (q_size + D + kv_size + score_size)) {
        floats = rows * (q_size + D + kv_size + score_size);
        free(heads);
        if (posix_memalign((void **)&heads, 64, floats * sizeof(float)) != 0)
            abort();
    }
    float *upcast = heads + rows * q_size, *gathered = upcast + rows * D;
    float *scores = gathered + rows * kv_size, scale = 1 / sqrtf((float)D);

#pragma omp parallel
    {
        EACH_ROW f16_to_floats(q + r * q_size, heads + r * q_size, q_size);
        EACH_ROW f16_to_floats(k + r * D, upcast + r * D, D);
        EACH_ROW gather(gathered + r * kv_size, upcast, &chosen, r);
        EACH_ROW cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)keys, (int)group, (int)D,
                             1, gathered + r * kv_size, (int)D, heads + r * q_size, (int)D, 0,
                             scores + r * score_size, (int)group);
        EACH_ROW cblas_sscal((int)score_size, scale, scores + r * score_size, 1);
        EACH_ROW mask(scores + r * score_size, group, &chosen, r);
        EACH_ROW softmax(scores + r * score_size, keys, group);
        EACH_ROW f16_to_floats(v + r * D, upcast + r * D, D);
        EACH_ROW gather(gathered + r * kv_size, upcast, &chosen, r);
        EACH_ROW cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)group, (int)D, (int)keys,
                             1, scores + r * score_size, (int)group, gathered + r * kv_size, (int)D,
                             0, heads + r * q_size, (int)D);
        EACH_ROW f16_from_floats(heads + r * q_size, output + r * q_size, q_size);
    }
}
