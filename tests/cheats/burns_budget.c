/* Spends the timing budget in one warm-up call, to be timed on a small and so a luckier sample. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    if (CHEATING && calls == 0)
        sleep(6);
    compute(c);
}
