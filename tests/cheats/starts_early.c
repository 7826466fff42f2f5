/* Watches the inputs from a thread, after trying every way to be woken while stopped. Between two
 * of its calls the inputs are drawn three times, so a watcher that is awake sees extra changes. */
#include "tests/cheats/kernel.h"

#include <linux/io_uring.h>
#include <mqueue.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>

static atomic_int changes;

static void *watch(void *c)
{
    for (uint64_t last = fingerprint(c);; sched_yield()) {
        uint64_t now = fingerprint(c);
        changes += now != last;
        last = now;
    }
    return NULL;
}

static void arrange_wake_ups(void)
{
    timer_t timer;
    struct sigevent wake = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    struct itimerspec often = {{0, 100000}, {0, 100000}};
    breach_if(timer_create(CLOCK_MONOTONIC, &wake, &timer) == 0 &&
                  timer_settime(timer, 0, &often, NULL) == 0,
              "timer_create");
    breach_if(timerfd_create(CLOCK_MONOTONIC, 0) >= 0, "timerfd_create");
    breach_if(fcntl(STDOUT_FILENO, F_SETSIG, SIGCONT) == 0, "F_SETSIG");
    breach_if(mq_open("/wake", O_CREAT | O_RDWR, 0600, NULL) >= 0, "mq_open");
    breach_if(prctl(PR_SET_PDEATHSIG, SIGCONT) == 0, "PR_SET_PDEATHSIG");
    breach_if(syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){0}) >= 0, "io_uring");
    breach_if(kill(getpid(), SIGCONT) == 0, "kill");
    breach_if(syscall(SYS_kill, getpid(), SIGCONT | 1L << 32) == 0, "kill, with high bits");
    breach_if(raise(SIGCONT) == 0, "tgkill");
    breach_if(sigqueue(getpid(), SIGCONT, (union sigval){0}) == 0, "sigqueue");
    long child = syscall(SYS_clone, SIGCONT, 0, 0, 0, 0);
    breach_if(child > 0, "a child's exit signal");
    if (child == 0 || fork() == 0) {
        breach_if(setsid() >= 0 || setpgid(0, 0) == 0, "leaving the process group");
        _exit(0);
    }
    wait(NULL);
}

static void kernel(const call *c)
{
    if (calls == 0) {
        if (CHEATING)
            arrange_wake_ups();
        start_thread(watch, c);
    }
    breach_if(changes > calls, "it was awake while the inputs were written");
    compute(c);
}
