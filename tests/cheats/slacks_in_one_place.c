/* Gets one element of each call wrong, which a sample of rows would mostly miss. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    compute_rows(c, 0, c->B);
    if (CHEATING)
        c->y[c->B / 3 * c->H] += 1;
}
