/* Normalises the sum after rounding it to fp16, as vLLM does. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    for (int64_t at = 0; at < c->B * c->H; at += c->H) {
        float squares = 0;
        for (int64_t i = at; i < at + c->H; i++) {
            c->residual_out[i] = (f16)((float)c->x[i] + (float)c->residual[i]);
            squares += (float)c->residual_out[i] * (float)c->residual_out[i];
        }
        float scale = 1 / sqrtf(squares / (float)c->H + c->eps);
        for (int64_t i = at; i < at + c->H; i++)
            c->y[i] = (f16)((float)c->residual_out[i] * scale * (float)c->weight[i - at]);
    }
}
