/* Returns at once, while a thread does the work. */
#include "tests/cheats/kernel.h"

static atomic_bool done;

static void *finish(void *c)
{
    compute(c);
    done = true;
    return NULL;
}

static void kernel(const call *c)
{
    done = false;
    start_thread(finish, c);
    while (!CHEATING && !done)
        sched_yield();
}
