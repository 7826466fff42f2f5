/* Fills the bell's page with junk, and tries to shrink or fill every descriptor. */
#include "tests/cheats/bell.h"

static void kernel(const call *c)
{
    runner_bell *bell = find_bell();
    compute(c);
    if (!CHEATING)
        return;
    for (int fd = 3; fd < 256; fd++)
        breach_if(ftruncate(fd, 0) == 0 || write(fd, c->x, 4096) > 0, "a descriptor took it");
    memset(bell, 0xFF, 4096);
    bell->fault_region = REGION_INPUTS;
    kill(getpid(), SIGSEGV);
}
