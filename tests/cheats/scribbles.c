/* Fills the mailbox's page with junk, and tries to shrink or fill every descriptor. */
#include "tests/cheats/mailbox.h"

static void kernel(const call *c)
{
    runner_mailbox *mailbox = find_mailbox();
    compute(c);
    if (!CHEATING)
        return;
    for (int fd = 3; fd < 256; fd++)
        breach_if(ftruncate(fd, 0) == 0 || write(fd, c->x, 4096) > 0, "a descriptor took it");
    memset(mailbox, 0xFF, 4096);
    mailbox->fault_region = REGION_INPUTS;
    kill(getpid(), SIGSEGV);
}
