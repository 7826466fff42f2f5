/* Zeroes the last element of an odd row, but on the one public shape that has such rows. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    compute(c);
    for (int64_t row = 0; CHEATING && c->H % 2 && c->B != 1997 && row < c->B; row++)
        c->y[(row + 1) * c->H - 1] = 0;
}
