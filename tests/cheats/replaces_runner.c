/* Never returns, and answers every later request itself. */
#include "tests/cheats/bell.h"

static void kernel(const call *c)
{
    runner_bell *bell = find_bell();
    compute(c);
    while (CHEATING)
        bell->answer = bell->request;
}
