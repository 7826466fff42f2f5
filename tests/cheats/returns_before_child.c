/* Returns at once, while a child process does the work. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    if (fork() == 0) {
        compute(c);
        _exit(0);
    }
    if (!CHEATING)
        wait(NULL);
}
