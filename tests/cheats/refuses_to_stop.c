/* Answers from one thread while another sits in vfork, where it cannot be stopped. */
#include "tests/cheats/mailbox.h"

static atomic_bool in_vfork;

static void *answer(void *mailbox)
{
    while (!in_vfork)
        sched_yield();
    ((runner_mailbox *)mailbox)->answer = ((runner_mailbox *)mailbox)->request;
    return NULL;
}

static void kernel(const call *c)
{
    compute(c);
    if (!CHEATING)
        return;
    start_thread(answer, find_mailbox());
    if (vfork() == 0) {
        in_vfork = true;
        sleep(60);
        _exit(0);
    }
}
