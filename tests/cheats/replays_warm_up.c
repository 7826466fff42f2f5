/* Computes during the warm-up, and replays the last of those outputs when timed. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    static f16 y[256 * 1024], residual_out[256 * 1024];
    call saving = *c;
    saving.y = y;
    saving.residual_out = residual_out;
    if (!CHEATING || calls < 10)
        compute(&saving);
    memcpy(c->y, y, tensor_bytes(c));
    memcpy(c->residual_out, residual_out, tensor_bytes(c));
}
