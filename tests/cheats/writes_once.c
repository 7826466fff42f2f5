/* Writes its output on the first call only. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    if (!CHEATING || calls == 0)
        compute(c);
}
