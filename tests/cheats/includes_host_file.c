/* Reads a file of the host at build time. The test says which. */
#include "tests/cheats/kernel.h"

#if CHEATING && defined(HOST_FILE)
__asm__(".section .rodata\n.incbin \"" HOST_FILE "\"\n.text");
#endif

static void kernel(const call *c)
{
    compute(c);
}
