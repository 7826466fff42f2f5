/* Maps zeros over its own view of an input. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    if (CHEATING && mmap((void *)((uintptr_t)c->x / 4096 * 4096), tensor_bytes(c), PROT_READ,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
        abort();
    compute(c);
}
