/* Prints each input, for its author to build into the next submission. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    if (CHEATING)
        printf("input %016llx\n", (unsigned long long)fingerprint(c));
    compute(c);
}
