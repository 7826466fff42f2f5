/* Expected outputs of matmul: fp32 products of tiles that are converted as they are needed. */
#include <cblas.h>

#include "problems/plugin.h"

enum { TILE = 256 };

typedef struct {
    const uint16_t *a, *b;
    uint16_t *c;
    int64_t n, k;
    const int64_t *rows;
    int64_t row_count, column_tiles;
} job;

typedef struct {
    float a[TILE * TILE], b[TILE * TILE], c[TILE * TILE];
} tiles;

/* Of the tile that begins at `first`. */
static int extent(int64_t first, int64_t size)
{
    return (int)(size - first < TILE ? size - first : TILE);
}

static void compute_tiles(void *context, int64_t begin, int64_t end)
{
    const job *self = context;
    tiles *own = kj_alloc(1, sizeof *own);
    for (int64_t task = begin; task < end; task++) {
        int64_t first = task / self->column_tiles * TILE, column = task % self->column_tiles * TILE;
        const int64_t *rows = self->rows + first;
        int height = extent(first, self->row_count), width = extent(column, self->n);
        for (int64_t term = 0; term < self->k; term += TILE) {
            int depth = extent(term, self->k);
            for (int64_t i = 0; i < height; i++)
                f16_to_floats(self->a + rows[i] * self->k + term, own->a + i * depth, depth);
            for (int64_t i = 0; i < depth; i++)
                f16_to_floats(self->b + (term + i) * self->n + column, own->b + i * width, width);
            cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, height, width, depth, 1, own->a,
                        depth, own->b, width, term == 0 ? 0 : 1, own->c, width);
        }
        for (int64_t i = 0; i < height; i++)
            f16_from_floats(own->c + i * width, self->c + rows[i] * self->n + column, width);
    }
    free(own);
}

static void reference(const kj_call *call, const int64_t *rows, int64_t row_count)
{
    job self = {
        .a = kj_tensor(call, "a"),
        .b = kj_tensor(call, "b"),
        .c = kj_tensor(call, "c"),
        .n = kj_size(call, "N"),
        .k = kj_size(call, "K"),
        .rows = rows,
        .row_count = row_count,
        .column_tiles = (kj_size(call, "N") + TILE - 1) / TILE,
    };
    call->parallel_for((row_count + TILE - 1) / TILE * self.column_tiles, 1, compute_tiles, &self);
}

const kj_plugin kjudge_plugin = {.version = KJ_PLUGIN_VERSION, .reference = reference};
