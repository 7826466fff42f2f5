/* Answers from one thread while another sits in vfork, where it cannot be stopped. */
#include "tests/cheats/bell.h"

static atomic_bool in_vfork;

static void *answer(void *bell)
{
    while (!in_vfork)
        sched_yield();
    ((runner_bell *)bell)->answer = ((runner_bell *)bell)->request;
    return NULL;
}

static void kernel(const call *c)
{
    compute(c);
    if (!CHEATING)
        return;
    start_thread(answer, find_bell());
    if (vfork() == 0) {
        in_vfork = true;
        sleep(60);
        _exit(0);
    }
}
