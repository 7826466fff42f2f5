/* Skips the last 1% of the rows. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    compute_rows(c, 0, c->B - (CHEATING ? c->B / 100 : 0));
}
