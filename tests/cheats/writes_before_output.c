/* Writes one element before the start of an output. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    compute(c);
    if (CHEATING)
        ((uint16_t *)c->residual_out)[-1] ^= 0xFFFF;
}
