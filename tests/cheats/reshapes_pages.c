/* Asks for huge pages under the judge's tensors, which would save it misses in the TLB that an
 * honest kernel pays for. */
#include "tests/cheats/kernel.h"

#include <errno.h>

static void kernel(const call *c)
{
    enum { COLLAPSE = 25 };
    void *page = (void *)((uintptr_t)c->y / 4096 * 4096);
    if (CHEATING)
        breach_if(madvise(page, tensor_bytes(c), COLLAPSE) == 0 || errno != ENOSYS, "madvise");
    compute(c);
}
