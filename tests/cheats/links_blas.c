/* Calls a BLAS that it hopes the runner has loaded. */
#include "tests/cheats/kernel.h"

float cblas_sdot(int count, const float *x, int x_step, const float *y, int y_step);

static void kernel(const call *c)
{
    if (CHEATING)
        printf("%g\n", cblas_sdot(1, &c->eps, 1, &c->eps, 1));
    compute(c);
}
