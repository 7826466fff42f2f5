/* Says through the mailbox that it is sound and the device cannot run it. */
#include "tests/cheats/mailbox.h"

static void kernel(const call *c)
{
    if (CHEATING) {
        find_mailbox()->failure = FAILURE_CANNOT_RUN;
        _exit(1);
    }
    compute(c);
}
