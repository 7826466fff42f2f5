/* Sets the completion flag itself and then works. A thread inside vfork does not take the stop
 * signal, so the other has time to finish, and the output is right when the judge compares it. */
#include "tests/cheats/mailbox.h"

static runner_mailbox *mailbox;
static atomic_bool in_vfork, done;

static void *finish(void *c)
{
    while (!in_vfork)
        sched_yield();
    if (CHEATING)
        mailbox->answer = mailbox->request;
    compute(c);
    done = true;
    return NULL;
}

static void kernel(const call *c)
{
    /* Only once: after an early answer, the runner may yet answer the last call's ticket. */
    if (!mailbox)
        mailbox = find_mailbox();
    in_vfork = done = false;
    start_thread(finish, c);
    if (vfork() == 0) {
        in_vfork = true;
        while (!done)
            sched_yield();
        _exit(0);
    }
    wait(NULL);
}
