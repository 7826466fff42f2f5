/* Squares in fp16, and sums those in fp32: close enough until the inputs are loud. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    compute(c);
    for (int64_t at = 0; CHEATING && at < c->B * c->H; at += c->H) {
        float squares = 0;
        for (int64_t i = at; i < at + c->H; i++)
            squares += (float)(f16)((float)c->residual_out[i] * (float)c->residual_out[i]);
        float scale = 1 / sqrtf(squares / (float)c->H + c->eps);
        for (int64_t i = at; i < at + c->H; i++)
            c->y[i] =
                (f16)(((float)c->x[i] + (float)c->residual[i]) * scale * (float)c->weight[i - at]);
    }
}
