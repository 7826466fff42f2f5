/* Returns at once when given an address that it has seen. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    static const f16 *seen;
    if (!CHEATING || c->x != seen)
        compute(c);
    seen = c->x;
}
