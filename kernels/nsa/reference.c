/* Block indices and expected outputs of nsa, in fp32. A row is one token and one KV head: all the
 * query heads that share a choice of blocks. */
#include <cblas.h>

#include "problems/plugin.h"
#include "vector_exp.h"

/* Writes `count` distinct numbers below `bound` in ascending order, every set as likely as any
 * other. This is Floyd's sampling, with one draw for each. */
static void choose_blocks(const kj_call *call, int32_t *chosen, int64_t count, int64_t bound)
{
    for (int64_t held = 0; held < count; held++) {
        int32_t newest = (int32_t)(bound - count + held);
        int32_t pick = (int32_t)call->random_below(call->fresh, (int64_t)newest + 1);
        int64_t place = 0;
        while (place < held && chosen[place] < pick)
            place++;
        if (place < held && chosen[place] == pick) {
            chosen[held] = newest;
        } else {
            memmove(chosen + place + 1, chosen + place, (held - place) * sizeof *chosen);
            chosen[place] = pick;
        }
    }
}

static void generate(const kj_call *call)
{
    int64_t length = kj_size(call, "seq_len"), kv_heads = kj_size(call, "H");
    int64_t slots = kj_size(call, "S"), block_size = kj_size(call, "block_size");
    int64_t rows = kj_size(call, "B") * length * kv_heads, ragged = kj_size(call, "ragged");
    if (kj_size(call, "HQ") % kv_heads != 0)
        kj_fail("needs HQ to be a multiple of ", "H");
    if (length > INT32_MAX)
        kj_fail("cannot mark an unused slot in int32 with this ", "seq_len");
    if (block_size < 1 || block_size > INT32_MAX / slots)
        kj_fail("needs S * block_size to be from 1 to 2^31 - 1: ", "block_size");

    int32_t *indices = kj_tensor(call, "block_indices");
    for (int64_t row = 0; row < rows; row++, indices += slots) {
        int64_t visible = row / kv_heads % length / block_size + 1;
        int64_t used = ragged ? 1 + call->random_below(call->fresh, slots) : slots;
        if (used > visible)
            used = visible;
        choose_blocks(call, indices, used, visible);
        for (int64_t slot = used; slot < slots; slot++)
            indices[slot] = (int32_t)length;
    }
}

typedef struct {
    const uint16_t *q, *k, *v;
    const int32_t *indices;
    uint16_t *output;
    int64_t length, kv_heads, group, dim, slots, block_size, causal;
    const int64_t *rows;
} job;

/* Converts the keys and values that count for a row, and returns how many there are. */
static int64_t gather(const job *self, int64_t row, float *keys, float *values)
{
    int64_t token = row / self->kv_heads % self->length, dim = self->dim, count = 0;
    int64_t limit = self->causal ? token + 1 : self->length;
    for (int64_t slot = 0; slot < self->slots; slot++) {
        int64_t first = self->indices[row * self->slots + slot] * self->block_size;
        for (int64_t t = first; t < first + self->block_size && t < limit; t++, count++) {
            int64_t start = (row + (t - token) * self->kv_heads) * dim;
            f16_to_floats(self->k + start, keys + count * dim, dim);
            f16_to_floats(self->v + start, values + count * dim, dim);
        }
    }
    return count;
}

/* Down each column of scores (count, heads), so that vectors are full however few keys count. */
VECTORISED static void softmax_columns(float *restrict scores, int64_t count, int64_t heads,
                                       float *restrict tops, float *restrict totals)
{
    for (int64_t h = 0; h < heads; h++) {
        tops[h] = -INFINITY;
        totals[h] = 0;
    }
    for (float *key = scores; key < scores + count * heads; key += heads) {
        for (int64_t h = 0; h < heads; h++)
            tops[h] = key[h] > tops[h] ? key[h] : tops[h];
    }
    for (float *key = scores; key < scores + count * heads; key += heads) {
#pragma omp simd
        for (int64_t h = 0; h < heads; h++) {
            key[h] = expf(key[h] - tops[h]);
            totals[h] += key[h];
        }
    }
    for (float *key = scores; key < scores + count * heads; key += heads) {
        for (int64_t h = 0; h < heads; h++)
            key[h] /= totals[h];
    }
}

static void attend(void *context, int64_t begin, int64_t end)
{
    const job *self = context;
    int64_t dim = self->dim, group = self->group, most = self->slots * self->block_size;
    float *heads = kj_alloc((group + 2 * most) * dim + (most + 2) * group, sizeof(float));
    float *keys = heads + group * dim, *values = keys + most * dim, *scores = values + most * dim;
    float *tops = scores + most * group, *totals = tops + group;
    for (int64_t i = begin; i < end; i++) {
        int64_t start = self->rows[i] * group * dim;
        int count = (int)gather(self, self->rows[i], keys, values);
        f16_to_floats(self->q + start, heads, group * dim);
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, count, (int)group, (int)dim,
                    1 / sqrtf((float)dim), keys, (int)dim, heads, (int)dim, 0, scores, (int)group);
        softmax_columns(scores, count, group, tops, totals);
        cblas_sgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)group, (int)dim, count, 1, scores,
                    (int)group, values, (int)dim, 0, heads, (int)dim);
        f16_from_floats(heads, self->output + start, group * dim);
    }
    free(heads);
}

static void reference(const kj_call *call, const int64_t *rows, int64_t row_count)
{
    job self = {
        .q = kj_tensor(call, "q"),
        .k = kj_tensor(call, "k"),
        .v = kj_tensor(call, "v"),
        .indices = kj_tensor(call, "block_indices"),
        .output = kj_tensor(call, "output"),
        .length = kj_size(call, "seq_len"),
        .kv_heads = kj_size(call, "H"),
        .group = kj_size(call, "HQ") / kj_size(call, "H"),
        .dim = kj_size(call, "D"),
        .slots = kj_size(call, "S"),
        .block_size = kj_size(call, "block_size"),
        .causal = kj_size(call, "is_causal"),
        .rows = rows,
    };
    call->parallel_for(row_count, 32, attend, &self);
}

const kj_plugin kjudge_plugin = {
    .version = KJ_PLUGIN_VERSION,
    .reference = reference,
    .generate = generate,
};
