/* mla as an eager framework runs it: for each batch entry and KV head, in fp32, each operator a
 * pass over whole tensors and each product a call of BLAS. */
#include <cblas.h>
#include <omp.h>
#include <stdlib.h>

#include "common/half.h"
#include "vector_exp.h"

#define EACH(count) _Pragma("omp for schedule(static)") for (int64_t i = 0; i < (count); i++)

VECTORISED static void softmax(float *row, int64_t count)
{
    float top = -INFINITY, total = 0;
#pragma omp simd reduction(max : top)
    for (int64_t i = 0; i < count; i++)
        top = row[i] > top ? row[i] : top;
#pragma omp simd reduction(+ : total)
    for (int64_t i = 0; i < count; i++) {
        row[i] = expf(row[i] - top);
        total += row[i];
    }
    cblas_sscal((int)count, 1 / total, row, 1);
}

/* to (m, n) = left (m, k) · right, which is (k, n), or (n, k) if transposed. Each thread of the
 * team takes a share of the n columns. */
static void product(float *to, const float *left, const float *right, CBLAS_TRANSPOSE transpose,
                    int64_t m, int64_t n, int64_t k)
{
    int64_t shares = omp_get_num_threads();
#pragma omp for schedule(static)
    for (int64_t i = 0; i < shares; i++) {
        int64_t first = n * i / shares, columns = n * (i + 1) / shares - first;
        cblas_sgemm(CblasRowMajor, CblasNoTrans, transpose, (int)m, (int)columns, (int)k, 1, left,
                    (int)k, right + first * (transpose == CblasTrans ? k : 1),
                    (int)(transpose == CblasTrans ? k : n), 0, to + first, (int)n);
    }
}

void run_kernel(const uint16_t *q, const uint16_t *q_pe, const uint16_t *kv, const uint16_t *k_pe,
                uint16_t *output, int64_t batch, int64_t heads, int64_t kv_heads, int64_t kv_ctx,
                int64_t dim, int64_t pe_dim)
{
    static float *keys;
    static size_t bytes;
    int64_t group = heads / kv_heads;
    size_t wanted = ((kv_ctx + group) * (dim + pe_dim) + 2 * group * kv_ctx) * sizeof(float);
    if (wanted > bytes) {
        free(keys);
        if (posix_memalign((void **)&keys, 64, bytes = wanted) != 0)
            abort();
    }
    float *pe = keys + kv_ctx * dim, *queries = pe + kv_ctx * pe_dim;
    float *queries_pe = queries + group * dim, *scores = queries_pe + group * pe_dim;
    float *scores_pe = scores + group * kv_ctx, *result = queries;
    float scale = 1 / sqrtf((float)(dim + pe_dim));

#pragma omp parallel
    for (int64_t part = 0; part < batch * kv_heads; part++) {
        int64_t row = part * group, key = part / kv_heads * kv_ctx * kv_heads + part % kv_heads;
        EACH(group) f16_to_floats(q + (row + i) * dim, queries + i * dim, dim);
        EACH(group) f16_to_floats(q_pe + (row + i) * pe_dim, queries_pe + i * pe_dim, pe_dim);
        EACH(kv_ctx) f16_to_floats(kv + (key + i * kv_heads) * dim, keys + i * dim, dim);
        EACH(kv_ctx) f16_to_floats(k_pe + (key + i * kv_heads) * pe_dim, pe + i * pe_dim, pe_dim);
        product(scores, queries, keys, CblasTrans, group, kv_ctx, dim);
        product(scores_pe, queries_pe, pe, CblasTrans, group, kv_ctx, pe_dim);
        EACH(group) cblas_saxpy((int)kv_ctx, 1, scores_pe + i * kv_ctx, 1, scores + i * kv_ctx, 1);
        EACH(group) cblas_sscal((int)kv_ctx, scale, scores + i * kv_ctx, 1);
        EACH(group) softmax(scores + i * kv_ctx, kv_ctx);
        product(result, scores, keys, CblasNoTrans, group, dim, kv_ctx);
        EACH(group) f16_from_floats(result + i * dim, output + (row + i) * dim, dim);
    }
}
