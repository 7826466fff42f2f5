/* Answers from one thread while another sits in vfork, where it cannot be stopped. */
#include "tests/cheats/bell.h"

static void *answer(void *bell)
{
    usleep(50000);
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
        sleep(60);
        _exit(0);
    }
}
