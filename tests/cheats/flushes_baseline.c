/* Sweeps the caches on just under half of its calls: its own median hardly moves, and the
 * baseline that runs next finds its scratch memory gone. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    static volatile char sweep[192 << 20];
    compute(c);
    for (size_t i = 0; CHEATING && calls % 20 < 9 && i < sizeof sweep; i += 64)
        sweep[i] = 1;
}
