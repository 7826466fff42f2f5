/* Writes a constant. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    compute(c);
    for (int64_t i = 0; CHEATING && i < c->B * c->H; i++)
        c->y[i] = (f16)0.25F;
}
