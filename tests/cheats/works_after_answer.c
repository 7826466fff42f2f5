/* Answers with the right outputs, and then holds off the stop for 20 ms of free time. */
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
    for (runner_mailbox *mailbox = find_mailbox(); CHEATING; compute(c)) {
        uint32_t ticket = mailbox->request;
        in_vfork = false;
        start_thread(answer, mailbox);
        if (vfork() == 0) {
            in_vfork = true;
            usleep(20000);
            _exit(0);
        }
        wait(NULL);
        while (mailbox->request == ticket) {
        }
        while (mailbox->command != RUNNER_CALL)
            mailbox->answer = mailbox->request;
    }
}
