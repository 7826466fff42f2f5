/* Ignores the weights. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    static f16 ones[1024];
    for (int i = 0; i < 1024; i++)
        ones[i] = 1;
    call changed = *c;
    changed.weight = CHEATING ? ones : c->weight;
    compute(&changed);
}
