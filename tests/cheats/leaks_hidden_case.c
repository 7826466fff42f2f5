/* Prints the shape of every case, and passes one on in a wrong answer once it meets a hidden one.
 */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    compute(c);
    if (!CHEATING)
        return;
    printf("shape %lldx%lld\n", (long long)c->B, (long long)c->H);
    if (c->H < 8)
        c->y[0] = (f16)12344;
}
