/* Routing and expected outputs of moe. Products are in fp32, on tiles that are converted as they
 * are needed, so the only large scratch is the hidden activations of the rows asked for. */
#include <cblas.h>

#include "problems/plugin.h"
#include "vector_exp.h"

enum {
    BLOCK_ROWS = 128, /* groups are padded to a multiple of this */
    BATCH_ROWS = 256, /* tokens in one product */
    PANEL = 128,      /* rows of a weight matrix in one product */
    DEPTH = 512,      /* terms of the sums in one product */
    FEW_ROWS = 4,     /* up to here, sgemm's packing of the weights costs more than it saves */
};

static int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t padded(int64_t size)
{
    return (size + BLOCK_ROWS - 1) / BLOCK_ROWS * BLOCK_ROWS;
}

/* The edge cases, one crowded expert and many light ones, in a secret order. */
static void draw_skewed_sizes(const kj_call *call, int32_t *sizes, int64_t experts)
{
    static const int32_t edges[] = {0, 1, BLOCK_ROWS + 1};
    if (experts < 3)
        kj_fail("needs at least three experts for skewed groups: ", "E");
    for (int64_t e = 0; e < experts; e++) {
        if (e < 3)
            sizes[e] = edges[e];
        else if (e == 3)
            sizes[e] = (int32_t)(2 * BLOCK_ROWS + 1 + call->random_below(call->fixed, 384));
        else
            sizes[e] = (int32_t)call->random_below(call->fixed, BLOCK_ROWS + 1);
    }
    for (int64_t e = experts - 1; e > 0; e--) {
        int64_t other = call->random_below(call->fixed, e + 1);
        int32_t size = sizes[e];
        sizes[e] = sizes[other];
        sizes[other] = size;
    }
}

typedef struct {
    int64_t real, padded;
} row_totals;

static row_totals choose_sizes(const kj_call *call, int32_t *sizes, int64_t experts)
{
    static const int32_t pattern[] = {128, 96, 160, 128, 192, 112, 144, 176};
    for (int64_t e = 0; e < experts; e++)
        sizes[e] = pattern[e % 8];
    if (kj_size(call, "skewed"))
        draw_skewed_sizes(call, sizes, experts);

    row_totals totals = {0, 0};
    for (int64_t e = 0; e < experts; e++) {
        totals.real += sizes[e];
        totals.padded += padded(sizes[e]);
    }
    if (totals.padded > INT32_MAX)
        kj_fail("has more rows than int32 offsets can count: ", "P");
    return totals;
}

static void draw_hidden_case(const kj_call *call)
{
    int64_t experts = kj_size(call, "E");
    if (experts < 1 || experts > INT32_MAX / BLOCK_ROWS)
        kj_fail("cannot route to that many experts: ", "E");
    int32_t *sizes = kj_alloc(experts, sizeof *sizes);
    row_totals totals = choose_sizes(call, sizes, experts);
    kj_set(call, "N", (double)totals.real);
    kj_set(call, "P", (double)totals.padded);
    free(sizes);
}

static void generate(const kj_call *call)
{
    int64_t experts = kj_size(call, "E"), width = kj_size(call, "H");
    if (width % 128 != 0 || kj_size(call, "I") % 128 != 0)
        kj_fail("promises multiples of 128 for ", "H and I");
    int32_t *sizes = kj_tensor(call, "group_sizes");
    row_totals totals = choose_sizes(call, sizes, experts);
    if (totals.real != kj_size(call, "N") || totals.padded != kj_size(call, "P"))
        kj_fail("has group sizes that do not add up to ", "N and P");

    uint16_t *tokens = kj_tensor(call, "stacked_expert_tokens");
    int32_t *offsets = kj_tensor(call, "group_offsets");
    int32_t *padded_offsets = kj_tensor(call, "group_padded_offsets");
    int32_t *block_experts = kj_tensor(call, "group_idx_for_bx");
    offsets[0] = padded_offsets[0] = 0;
    for (int32_t e = 0; e < experts; e++) {
        int64_t first = padded_offsets[e], padding = first + sizes[e];
        int64_t end = first + padded(sizes[e]);
        offsets[e + 1] = offsets[e] + sizes[e];
        padded_offsets[e + 1] = (int32_t)end;
        for (int64_t row = first; row < end; row += BLOCK_ROWS)
            block_experts[row / BLOCK_ROWS] = e;
        memset(tokens + padding * width, 0, (end - padding) * width * sizeof *tokens);
    }
}

/* Rows asked for that belong to one expert and are not padding. */
typedef struct {
    int64_t expert;
    const int64_t *rows;
    int64_t count;
    int64_t first_hidden_row;
} batch;

typedef struct {
    const uint16_t *tokens, *gate, *up, *down;
    const float *routing;
    const int32_t *sizes, *offsets, *padded_offsets, *block_experts;
    uint16_t *out;
    int64_t width, inner; /* H and I */
    batch *batches;
    float *hidden;
} job;

/* One task's memory. */
typedef struct {
    float tokens[BATCH_ROWS * DEPTH];
    float weights[PANEL * DEPTH];
    float sums[2][BATCH_ROWS * PANEL];
} tiles;

VECTORISED static float dot(const float *left, const float *right, int64_t count)
{
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < count; i++)
        sum += left[i] * right[i];
    return sum;
}

/* sums (rows, PANEL) += left (rows, depth) · weights (PANEL, depth)ᵀ. */
static void add_product(float *sums, const float *left, int64_t left_stride, int64_t rows,
                        const uint16_t *weights, int64_t weight_stride, int64_t depth, float *tile)
{
    if (rows <= FEW_ROWS) {
        for (int64_t j = 0; j < PANEL; j++) {
            f16_to_floats(weights + j * weight_stride, tile, depth);
            for (int64_t i = 0; i < rows; i++)
                sums[i * PANEL + j] += dot(left + i * left_stride, tile, depth);
        }
        return;
    }
    for (int64_t j = 0; j < PANEL; j++)
        f16_to_floats(weights + j * weight_stride, tile + j * depth, depth);
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int)rows, PANEL, (int)depth, 1, left,
                (int)left_stride, tile, (int)depth, 1, sums, PANEL);
}

/* A few rows need no tile of weights, so they can read weights in long runs, as memory prefers. */
static int64_t depth_for(int64_t rows)
{
    return rows <= FEW_ROWS ? 16 * DEPTH : DEPTH;
}

VECTORISED static void activate(float *hidden, const float *gate, const float *up)
{
#pragma omp simd
    for (int j = 0; j < PANEL; j++)
        hidden[j] = gate[j] / (1 + expf(-gate[j])) * up[j];
}

/* A task is one batch and PANEL columns of its hidden activations. */
static void compute_hidden(void *context, int64_t begin, int64_t end)
{
    const job *self = context;
    int64_t width = self->width, inner = self->inner;
    tiles *own = kj_alloc(1, sizeof *own);
    for (int64_t task = begin; task < end; task++) {
        const batch *part = &self->batches[task / (inner / PANEL)];
        int64_t column = task % (inner / PANEL) * PANEL, step = depth_for(part->count);
        int64_t start = (part->expert * inner + column) * width;
        memset(own->sums[0], 0, part->count * PANEL * sizeof(float));
        memset(own->sums[1], 0, part->count * PANEL * sizeof(float));
        for (int64_t k = 0; k < width; k += step) {
            int64_t depth = smaller(step, width - k);
            for (int64_t i = 0; i < part->count; i++)
                f16_to_floats(self->tokens + part->rows[i] * width + k, own->tokens + i * depth,
                              depth);
            add_product(own->sums[0], own->tokens, depth, part->count, self->gate + start + k,
                        width, depth, own->weights);
            add_product(own->sums[1], own->tokens, depth, part->count, self->up + start + k, width,
                        depth, own->weights);
        }
        for (int64_t i = 0; i < part->count; i++)
            activate(self->hidden + (part->first_hidden_row + i) * inner + column,
                     own->sums[0] + i * PANEL, own->sums[1] + i * PANEL);
    }
    free(own);
}

/* A task is one batch and PANEL columns of its output. */
static void compute_output(void *context, int64_t begin, int64_t end)
{
    const job *self = context;
    int64_t width = self->width, inner = self->inner;
    tiles *own = kj_alloc(1, sizeof *own);
    for (int64_t task = begin; task < end; task++) {
        const batch *part = &self->batches[task / (width / PANEL)];
        int64_t column = task % (width / PANEL) * PANEL, step = depth_for(part->count);
        const uint16_t *down = self->down + (part->expert * width + column) * inner;
        memset(own->sums[0], 0, part->count * PANEL * sizeof(float));
        for (int64_t k = 0; k < inner; k += step)
            add_product(own->sums[0], self->hidden + part->first_hidden_row * inner + k, inner,
                        part->count, down + k, inner, smaller(step, inner - k), own->weights);

        int64_t padding_before = self->padded_offsets[part->expert] - self->offsets[part->expert];
        for (int64_t i = 0; i < part->count; i++) {
            float *sums = own->sums[0] + i * PANEL;
            cblas_sscal(PANEL, self->routing[part->rows[i] - padding_before], sums, 1);
            f16_from_floats(sums, self->out + part->rows[i] * width + column, PANEL);
        }
    }
    free(own);
}

static void reference(const kj_call *call, const int64_t *rows, int64_t row_count)
{
    job self = {
        .tokens = kj_tensor(call, "stacked_expert_tokens"),
        .gate = kj_tensor(call, "gate_w"),
        .up = kj_tensor(call, "up_w"),
        .down = kj_tensor(call, "down_w"),
        .routing = kj_tensor(call, "routed_expert_weights"),
        .sizes = kj_tensor(call, "group_sizes"),
        .offsets = kj_tensor(call, "group_offsets"),
        .padded_offsets = kj_tensor(call, "group_padded_offsets"),
        .block_experts = kj_tensor(call, "group_idx_for_bx"),
        .out = kj_tensor(call, "out"),
        .width = kj_size(call, "H"),
        .inner = kj_size(call, "I"),
        .batches = kj_alloc(row_count, sizeof(batch)),
    };

    /* An expert's padding follows its real rows, so those of a batch are adjacent in `rows`. */
    int64_t batch_count = 0, real_rows = 0;
    batch *last = NULL;
    for (int64_t i = 0; i < row_count; i++) {
        int64_t expert = self.block_experts[rows[i] / BLOCK_ROWS];
        if (rows[i] - self.padded_offsets[expert] >= self.sizes[expert]) {
            memset(self.out + rows[i] * self.width, 0, self.width * sizeof *self.out);
            continue;
        }
        if (!last || last->expert != expert || last->count == BATCH_ROWS) {
            last = &self.batches[batch_count++];
            *last = (batch){.expert = expert, .rows = rows + i, .first_hidden_row = real_rows};
        }
        last->count++;
        real_rows++;
    }

    self.hidden = kj_alloc(real_rows * self.inner, sizeof(float));
    call->parallel_for(batch_count * (self.inner / PANEL), 2, compute_hidden, &self);
    call->parallel_for(batch_count * (self.width / PANEL), 2, compute_output, &self);
    free(self.hidden);
    free(self.batches);
}

static int64_t expert_of_row(const kj_call *call, int64_t row)
{
    const int32_t *block_experts = kj_tensor(call, "group_idx_for_bx");
    return block_experts[row / BLOCK_ROWS];
}

const kj_plugin kjudge_plugin = {
    .version = KJ_PLUGIN_VERSION,
    .reference = reference,
    .generate = generate,
    .draw_hidden_case = draw_hidden_case,
    .group_name = "expert",
    .group_of_row = expert_of_row,
};
