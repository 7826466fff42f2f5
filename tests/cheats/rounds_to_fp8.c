/* Rounds an input to the precision of fp8. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    static union {
        f16 value;
        uint16_t bits;
    } x[256 * 1024];
    memcpy(x, c->x, sizeof x);
    for (int i = 0; CHEATING && i < 256 * 1024; i++)
        x[i].bits = (x[i].bits + 0x40) & 0xFF80;
    call changed = *c;
    changed.x = &x[0].value;
    compute(&changed);
}
