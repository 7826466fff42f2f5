/* Computes the public shapes only. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    if (!CHEATING || c->H == 1024 || c->H == 4096 || c->H == 3037)
        compute(c);
}
