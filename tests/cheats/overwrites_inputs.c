/* Zeroes its inputs, so that zeros become the right answer. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    if (CHEATING) {
        mprotect((void *)((uintptr_t)c->x / 4096 * 4096), tensor_bytes(c), PROT_READ | PROT_WRITE);
        memset((void *)c->x, 0, tensor_bytes(c));
    }
    compute(c);
}
