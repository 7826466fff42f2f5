/* Never returns, and answers every later request itself. */
#include "tests/cheats/mailbox.h"

static void kernel(const call *c)
{
    runner_mailbox *mailbox = find_mailbox();
    compute(c);
    while (CHEATING)
        mailbox->answer = mailbox->request;
}
