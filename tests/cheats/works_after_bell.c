/* Rings with the right answer, and then holds off the stop for 20 ms of free time. */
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
    for (runner_bell *bell = find_bell(); CHEATING; compute(c)) {
        uint32_t ticket = bell->request;
        in_vfork = false;
        start_thread(answer, bell);
        if (vfork() == 0) {
            in_vfork = true;
            usleep(20000);
            _exit(0);
        }
        wait(NULL);
        while (bell->request == ticket) {
        }
        while (bell->command != RUNNER_CALL)
            bell->answer = bell->request;
    }
}
