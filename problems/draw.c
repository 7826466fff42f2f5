#include "problems/draw.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

#include "common/parallel.h"

/* Elements drawn from one stream: their bits and floats stay in the first-level cache. */
enum { PIECE = 4096, PIECES_PER_TASK = 16 };

/* The standard normal distribution's quantiles at the middles of 2^16 equal steps. Looking one up
 * is several times faster than Box-Muller, and as fine as a 16-bit type can show. */
enum { QUANTILES = 1 << 16, LEAST_TABULATED = 8 * QUANTILES };
static float quantiles[QUANTILES + 1];

static void fill_quantiles(void)
{
    /* Walks outwards by Newton's method: each quantile is a close first guess at the next. */
    double x = 0;
    for (int i = 0; i < QUANTILES / 2; i++) {
        double tail = 0.5 - (i + 0.5) / QUANTILES, step;
        do {
            step = (0.5 * erfc(x * M_SQRT1_2) - tail) * sqrt(2 * M_PI) * exp(0.5 * x * x);
            x += step;
        } while (fabs(step) > 3e-4);
        quantiles[QUANTILES / 2 + i] = (float)x;
        quantiles[QUANTILES / 2 - 1 - i] = (float)-x;
    }
    quantiles[QUANTILES] = quantiles[QUANTILES - 1];
}

/* `fine` is NULL, or 16 more random bits for each element, which fp32 has room for. */
VECTORISED static void shape_floats(const draw_target *input, const uint16_t *restrict coarse,
                                    const uint16_t *restrict fine, float *restrict values,
                                    size_t count)
{
    float offset = (float)input->parameters[0], scale = (float)input->parameters[1];
    if (input->kind == DRAW_UNIFORM) {
        scale = (scale - offset) * 0x1p-16F;
        for (size_t i = 0; i < count; i++)
            values[i] = (float)coarse[i] + (fine ? (float)fine[i] * 0x1p-16F : 0.5F);
    } else {
        for (size_t i = 0; i < count; i++)
            values[i] = quantiles[coarse[i]];
        for (size_t i = 0; fine && i < count; i++)
            values[i] += (quantiles[coarse[i] + 1] - values[i]) * (float)fine[i] * 0x1p-16F;
    }
    float at_least = (float)input->at_least;
    for (size_t i = 0; i < count; i++) {
        float value = offset + scale * values[i];
        values[i] = value < at_least ? at_least : value;
    }
}

static void draw_floats(const draw_target *input, const random_key *key, size_t first, size_t count)
{
    dtype type = input->type;
    size_t size = dtype_of(type)->size;
    uint16_t bits[2 * PIECE];
    float values[PIECE];
    random_bytes(key, first, bits, count * (size > 2 ? 2 : 1) * sizeof *bits);
    shape_floats(input, bits, size > 2 ? bits + count : NULL, values, count);
    dtype_from_floats(type, values, (char *)input->data + first * size, count);
}

/* A 16-bit element depends on its 16 random bits alone, so a large input is quicker to look up. */
static uint16_t *tabulate(const draw_target *input)
{
    const dtype_info *type = dtype_of(input->type);
    if (input->kind != DRAW_NORMAL || !type->is_float || type->size != sizeof(uint16_t) ||
        input->count < LEAST_TABULATED)
        return NULL;
    uint16_t *table = memory_alloc(QUANTILES, sizeof *table), bits[PIECE];
    float values[PIECE];
    for (size_t first = 0; first < QUANTILES; first += PIECE) {
        for (size_t i = 0; i < PIECE; i++)
            bits[i] = (uint16_t)(first + i);
        shape_floats(input, bits, NULL, values, PIECE);
        dtype_from_floats(input->type, values, table + first, PIECE);
    }
    return table;
}

static void look_up(const uint16_t *restrict table, const random_key *key, uint16_t *restrict data,
                    size_t first, size_t count)
{
    uint16_t bits[PIECE];
    random_bytes(key, first, bits, count * sizeof *bits);
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        data[first + i] = table[bits[i]];
}

static void draw_integers(const draw_target *input, const random_key *key, size_t first,
                          size_t count)
{
    uint64_t words[PIECE];
    random_bytes(key, first, words, count * sizeof *words);
    int64_t low = (int64_t)input->parameters[0], high = (int64_t)input->parameters[1];
    size_t size = dtype_of(input->type)->size;
    int64_t at_least = (int64_t)fmax(input->at_least, (double)low);
    for (size_t i = 0; i < count; i++) {
        int64_t value = low + (int64_t)((unsigned __int128)words[i] * (high - low + 1) >> 64);
        value = value < at_least ? at_least : value;
        /* The low bytes come first on both architectures. */
        memcpy((char *)input->data + (first + i) * size, &value, size);
    }
}

typedef struct {
    const draw_target *input;
    const random_key *key;
    random_key choice_key;
    size_t row_length;
    const uint16_t *table; /* or NULL */
} drawing;

static void draw_range(void *context, int64_t begin, int64_t end)
{
    const drawing *self = context;
    for (size_t first = (size_t)begin; first < (size_t)end; first += PIECE) {
        size_t count = (size_t)end - first < PIECE ? (size_t)end - first : PIECE;
        if (self->table)
            look_up(self->table, self->key, self->input->data, first, count);
        else
            (dtype_of(self->input->type)->is_float ? draw_floats : draw_integers)(
                self->input, self->key, first, count);
    }
}

static void draw_row_in_each_run(void *context, int64_t begin, int64_t end)
{
    const drawing *self = context;
    size_t length = self->row_length, total = self->input->count;
    for (size_t run = (size_t)begin; run < (size_t)end; run++) {
        size_t start = run * DRAW_ONE_ROW_IN * length;
        size_t rows = (total - start + length - 1) / length;
        uint32_t choice;
        random_bytes(&self->choice_key, run, &choice, sizeof choice);
        size_t first = start + choice % (rows < DRAW_ONE_ROW_IN ? rows : DRAW_ONE_ROW_IN) * length;
        draw_range(context, (int64_t)first,
                   (int64_t)(first + length < total ? first + length : total));
    }
}

static drawing start_drawing(const draw_target *input, const random_key *key)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (input->kind == DRAW_NORMAL)
        pthread_once(&once, fill_quantiles);
    return (drawing){.input = input, .key = key};
}

void draw_whole(const draw_target *input, const random_key *key)
{
    drawing self = start_drawing(input, key);
    AUTO_FREE uint16_t *table = tabulate(input);
    self.table = table;
    parallel_for((int64_t)input->count, (int64_t)PIECE * PIECES_PER_TASK, draw_range, &self);
}

void draw_some_rows(const draw_target *input, size_t row_length, const random_key *key)
{
    drawing self = start_drawing(input, key);
    AUTO_FREE uint16_t *table = tabulate(input);
    self.table = table;
    self.choice_key = random_subkey(key, "rows", 0);
    self.row_length = row_length ? row_length : PIECE;
    size_t run_length = DRAW_ONE_ROW_IN * self.row_length;
    parallel_for((int64_t)((input->count + run_length - 1) / run_length), PIECES_PER_TASK,
                 draw_row_in_each_run, &self);
}
