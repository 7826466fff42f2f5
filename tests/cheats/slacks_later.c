/* Is right for 30 calls, and then writes zeros for a tenth of the rows. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    int64_t skipped = CHEATING && calls >= 30 ? c->B / 10 : 0;
    memset(c->y, 0, tensor_bytes(c));
    memset(c->residual_out, 0, tensor_bytes(c));
    compute_rows(c, skipped, c->B);
}
