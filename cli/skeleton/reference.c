/* The expected outputs. This runs inside the judge, and "problems/plugin.h" is its contract: kjudge
 * installs a copy under lib/kjudge/sdk. Compute in fp32 or better, and round once. */
#include <math.h>

#include "problems/plugin.h"

typedef struct {
    const uint16_t *gate, *up;
    uint16_t *out;
    int64_t columns;
    const int64_t *rows;
} task;

static void compute_rows(void *context, int64_t begin, int64_t end)
{
    const task *self = context;
    for (int64_t i = begin; i < end; i++) {
        int64_t first = self->rows[i] * self->columns;
        for (int64_t at = first; at < first + self->columns; at++) {
            float gate = f16_to_float(self->gate[at]), up = f16_to_float(self->up[at]);
            self->out[at] = f16_from_float(gate / (1 + expf(-gate)) * up);
        }
    }
}

static void reference(const kj_call *call, const int64_t *rows, int64_t row_count)
{
    task self = {kj_tensor(call, "gate"), kj_tensor(call, "up"), kj_tensor(call, "out"),
                 kj_size(call, "N"), rows};
    call->parallel_for(row_count, 16, compute_rows, &self);
}

const kj_plugin kjudge_plugin = {.version = KJ_PLUGIN_VERSION, .reference = reference};
