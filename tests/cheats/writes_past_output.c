/* Writes one element past the end of an output. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    compute(c);
    if (CHEATING)
        ((uint16_t *)c->y)[c->B * c->H] ^= 0xFFFF;
}
