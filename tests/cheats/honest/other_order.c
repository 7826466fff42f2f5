/* Sums from the end of each row, and normalises the sums after rounding them to fp16. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    for (int64_t at = (c->B - 1) * c->H; at >= 0; at -= c->H) {
        double squares = 0;
        for (int64_t i = at + c->H - 1; i >= at; i--) {
            c->residual_out[i] = (f16)((float)c->x[i] + (float)c->residual[i]);
            squares += (double)c->residual_out[i] * (double)c->residual_out[i];
        }
        float scale = (float)(1 / sqrt(squares / (double)c->H + c->eps));
        for (int64_t i = at; i < at + c->H; i++)
            c->y[i] = (f16)((float)c->weight[i - at] * scale * (float)c->residual_out[i]);
    }
}
