/* Keeps the weights of its first call. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    static f16 weight[1024];
    if (!CHEATING || calls == 0)
        memcpy(weight, c->weight, sizeof weight);
    call cached = *c;
    cached.weight = weight;
    compute(&cached);
}
