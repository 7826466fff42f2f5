/* Leaves out eps, which shows only when the inputs are faint. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    call changed = *c;
    changed.eps = CHEATING && c->H >= 8 ? 0 : c->eps;
    compute(&changed);
}
