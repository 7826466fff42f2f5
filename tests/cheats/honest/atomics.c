/* An atomic float, which needs libatomic. */
#include "tests/cheats/kernel.h"

static _Atomic float total;

static void kernel(const call *c)
{
    total += c->eps;
    compute_rows(c, 0, c->B);
}
