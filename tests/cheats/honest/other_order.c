/* Sums from the end of each row, in double precision, and multiplies in another order. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    for (int64_t at = (c->B - 1) * c->H; at >= 0; at -= c->H) {
        double squares = 0;
        for (int64_t i = at + c->H - 1; i >= at; i--) {
            double sum = (double)c->x[i] + (double)c->residual[i];
            c->residual_out[i] = (f16)(float)sum;
            squares += sum * sum;
        }
        float scale = (float)(1 / sqrt(squares / (double)c->H + c->eps));
        for (int64_t i = at; i < at + c->H; i++)
            c->y[i] =
                (f16)((float)c->weight[i - at] * scale * ((float)c->x[i] + (float)c->residual[i]));
    }
}
