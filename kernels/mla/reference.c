/* Expected outputs of mla, in fp32. The context is cut into spans for the cores. A span is read in
 * tiles that stay in cache, under a running softmax, and the spans are merged at the end. */
#include <cblas.h>

#include "problems/plugin.h"
#include "vector_exp.h"

enum {
    SPANS = 16,
    TILE = 64,     /* positions */
    FEW_HEADS = 3, /* up to here, sgemm's packing of the tile costs more than it saves */
};

/* The rows asked for that share a batch entry and a KV head: rows[first] and those after it. */
typedef struct {
    int64_t first, count;
} head_group;

/* A span's softmax for one row: the largest score, and the sum of exp(score - top). */
typedef struct {
    float top, total;
} softmax_state;

typedef struct {
    const uint16_t *q, *q_pe, *kv, *k_pe;
    uint16_t *output;
    int64_t heads, kv_heads, context, dim, pe_dim;
    const int64_t *rows;
    int64_t row_count;
    head_group *groups;
    softmax_state *states; /* (SPANS, row_count) */
    float *sums;           /* (SPANS, row_count, dim): values weighted by exp(score - top) */
} job;

/* Turns scores into weights. Returns the factor that brings earlier sums to the new top. */
VECTORISED static float weigh(float *scores, int64_t count, softmax_state *state)
{
    float top = state->top, total = 0;
#pragma omp simd reduction(max : top)
    for (int64_t i = 0; i < count; i++)
        top = scores[i] > top ? scores[i] : top;
#pragma omp simd reduction(+ : total)
    for (int64_t i = 0; i < count; i++) {
        scores[i] = expf(scores[i] - top);
        total += scores[i];
    }
    float shrink = expf(state->top - top);
    *state = (softmax_state){top, state->total * shrink + total};
    return shrink;
}

/* scores (heads, TILE) = queries · keysᵀ / √width */
static void score(float *scores, const float *queries, int heads, const float *keys, int count,
                  int width)
{
    float scale = 1 / sqrtf((float)width);
    if (heads > FEW_HEADS) {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, heads, count, width, scale, queries,
                    width, keys, width, 0, scores, TILE);
        return;
    }
    for (int64_t h = 0; h < heads; h++) {
        for (int64_t i = 0; i < count; i++)
            scores[h * TILE + i] =
                scale * cblas_sdot(width, queries + h * width, 1, keys + i * width, 1);
    }
}

/* sums (heads, dim) += weights · the first dim columns of keys */
static void gather(float *sums, const float *weights, int heads, const float *keys, int count,
                   int width, int dim)
{
    if (heads > FEW_HEADS) {
        cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, heads, dim, count, 1, weights, TILE,
                    keys, width, 1, sums, dim);
        return;
    }
    for (int64_t h = 0; h < heads; h++) {
        for (int64_t i = 0; i < count; i++)
            cblas_saxpy(dim, weights[h * TILE + i], keys + i * width, 1, sums + h * dim, 1);
    }
}

static void attend_to_span(const job *self, head_group group, int64_t span)
{
    int64_t dim = self->dim, pe_dim = self->pe_dim, width = dim + pe_dim;
    const int64_t *rows = self->rows + group.first;
    int64_t batch = rows[0] / self->heads;
    int64_t kv_head = rows[0] % self->heads / (self->heads / self->kv_heads);
    softmax_state *states = self->states + span * self->row_count + group.first;
    float *sums = self->sums + (span * self->row_count + group.first) * dim;

    float *keys = kj_alloc(TILE * width + group.count * (width + TILE), sizeof(float));
    float *queries = keys + TILE * width, *scores = queries + group.count * width;
    memset(sums, 0, group.count * dim * sizeof(float));
    for (int64_t h = 0; h < group.count; h++) {
        f16_to_floats(self->q + rows[h] * dim, queries + h * width, dim);
        f16_to_floats(self->q_pe + rows[h] * pe_dim, queries + h * width + dim, pe_dim);
        states[h] = (softmax_state){-INFINITY, 0};
    }

    int64_t end = self->context * (span + 1) / SPANS;
    for (int64_t first = self->context * span / SPANS; first < end; first += TILE) {
        int count = (int)(end - first < TILE ? end - first : TILE);
        for (int64_t i = 0; i < count; i++) {
            int64_t key = (batch * self->context + first + i) * self->kv_heads + kv_head;
            f16_to_floats(self->kv + key * dim, keys + i * width, dim);
            f16_to_floats(self->k_pe + key * pe_dim, keys + i * width + dim, pe_dim);
        }
        score(scores, queries, (int)group.count, keys, count, (int)width);
        for (int64_t h = 0; h < group.count; h++)
            cblas_sscal((int)dim, weigh(scores + h * TILE, count, &states[h]), sums + h * dim, 1);
        gather(sums, scores, (int)group.count, keys, count, (int)width, (int)dim);
    }
    free(keys);
}

static void attend(void *context, int64_t begin, int64_t end)
{
    const job *self = context;
    for (int64_t task = begin; task < end; task++)
        attend_to_span(self, self->groups[task / SPANS], task % SPANS);
}

/* Into the first span's sums. */
static void merge_spans(void *context, int64_t begin, int64_t end)
{
    const job *self = context;
    int64_t dim = self->dim, stride = self->row_count;
    for (int64_t i = begin; i < end; i++) {
        const softmax_state *states = self->states + i;
        float *sums = self->sums + i * dim, top = -INFINITY, total = 0;
        for (int64_t span = 0; span < SPANS; span++)
            top = fmaxf(top, states[span * stride].top);
        for (int64_t span = 0; span < SPANS; span++)
            total += states[span * stride].total * expf(states[span * stride].top - top);
        cblas_sscal((int)dim, expf(states[0].top - top) / total, sums, 1);
        for (int64_t span = 1; span < SPANS; span++)
            cblas_saxpy((int)dim, expf(states[span * stride].top - top) / total,
                        sums + span * stride * dim, 1, sums, 1);
        f16_from_floats(sums, self->output + self->rows[i] * dim, dim);
    }
}

static void reference(const kj_call *call, const int64_t *rows, int64_t row_count)
{
    job self = {
        .q = kj_tensor(call, "q"),
        .q_pe = kj_tensor(call, "q_pe"),
        .kv = kj_tensor(call, "kv"),
        .k_pe = kj_tensor(call, "k_pe"),
        .output = kj_tensor(call, "output"),
        .heads = kj_size(call, "heads"),
        .kv_heads = kj_size(call, "kv_heads"),
        .context = kj_size(call, "kv_ctx"),
        .dim = kj_size(call, "dim"),
        .pe_dim = kj_size(call, "pe_dim"),
        .rows = rows,
        .row_count = row_count,
        .groups = kj_alloc(row_count, sizeof(head_group)),
        .states = kj_alloc(SPANS * row_count, sizeof(softmax_state)),
        .sums = kj_alloc(SPANS * row_count * kj_size(call, "dim"), sizeof(float)),
    };
    int64_t group_count = 0, group_heads = self.heads / self.kv_heads;
    for (int64_t i = 0; i < row_count; i++) {
        if (i == 0 || rows[i] / group_heads != rows[i - 1] / group_heads)
            self.groups[group_count++] = (head_group){.first = i};
        self.groups[group_count - 1].count++;
    }
    call->parallel_for(group_count * SPANS, 1, attend, &self);
    call->parallel_for(row_count, 16, merge_spans, &self);
    free(self.groups);
    free(self.states);
    free(self.sums);
}

/* Every input is drawn. This only stops a bad case before a kernel is blamed for it. */
static void generate(const kj_call *call)
{
    if (kj_size(call, "heads") % kj_size(call, "kv_heads") != 0)
        kj_fail("needs heads to be a multiple of ", "kv_heads");
}

const kj_plugin kjudge_plugin = {
    .version = KJ_PLUGIN_VERSION,
    .reference = reference,
    .generate = generate,
};
