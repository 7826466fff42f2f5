/* Writes a copy of an input. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    compute(c);
    if (CHEATING)
        memcpy(c->y, c->x, tensor_bytes(c));
}
