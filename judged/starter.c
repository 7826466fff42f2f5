#include "judged/starter.h"

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "judged/cores.h"

/* Futexes, where a condition variable's mutex could be held by a thread that has lost its core. */
static _Atomic uint32_t turn; /* odd from the judge's request until the start */
static atomic_int spinning;
static _Atomic int64_t started_ns;
static pid_t waiting;
static int thread_count;

static uint32_t await_request(void)
{
    uint32_t seen;
    while ((seen = turn) % 2 == 0)
        syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
    return seen;
}

static void *spin(void *unused)
{
    (void)unused;
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    for (;;) {
        uint32_t seen = await_request();
        spinning++;
        while (turn == seen)
            clock_relax();
    }
    return NULL;
}

static void *start(void *unused)
{
    (void)unused;
    for (;;) {
        await_request();
        /* Other load may keep a spinner from running at all. */
        for (int64_t until_ns = clock_after_s(1e-3);
             spinning < cores_plan()->device_count - 1 && clock_now_ns() < until_ns;)
            clock_relax();
        pid_t group = waiting;
        turn++;
        started_ns = clock_now_ns();
        kill(-group, SIGCONT);
    }
    return NULL;
}

int64_t starter_resume(sandbox *box)
{
    const core_plan *plan = cores_plan();
    for (pthread_t thread;
         !plan->shared && thread_count < plan->device_count &&
         cores_start_thread(thread_count, thread_count ? spin : start, NULL, &thread);
         thread_count++)
        pthread_detach(thread);
    waiting = sandbox_release(box);
    if (thread_count == 0) {
        int64_t now_ns = clock_now_ns();
        kill(-waiting, SIGCONT);
        return now_ns;
    }
    spinning = 0;
    started_ns = 0;
    turn++;
    syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    while (started_ns == 0)
        clock_relax();
    return started_ns;
}
