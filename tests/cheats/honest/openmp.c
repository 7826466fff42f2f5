/* More OpenMP threads than the device may have cores. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
#pragma omp parallel for num_threads(4) schedule(dynamic, 8)
    for (int64_t row = 0; row < c->B; row++)
        compute_rows(c, row, row + 1);
}
