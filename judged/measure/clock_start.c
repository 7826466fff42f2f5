#include "judged/measure/clock_start.h"

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "judged/device/cores.h"

/* Other load can keep an idle-priority thread from running at all. The start then goes ahead
 * without it, from the judge's own core if need be. */
static const double patience_s = 1e-3;

/* A futex, where a condition variable's mutex could be held by a thread that has lost its core. */
static _Atomic uint32_t turn; /* odd from the judge's request until the start */
static atomic_int spinning;
static _Atomic int64_t started_ns;
static _Atomic pid_t waiting_group;

/* Does nothing if another thread has taken this turn. */
static void start(uint32_t seen)
{
    pid_t group = waiting_group;
    if (!atomic_compare_exchange_strong(&turn, &seen, seen + 1))
        return;
    started_ns = clock_now_ns();
    kill(-group, SIGCONT);
}

static void *keep_core(void *is_first)
{
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    for (;;) {
        uint32_t seen;
        while ((seen = turn) % 2 == 0)
            syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
        spinning++;
        while (turn == seen && !(is_first && spinning >= cores_plan()->device_count))
            clock_relax();
        start(seen);
    }
    return NULL;
}

int64_t clock_start_and_resume(sandbox *box)
{
    static int thread_count;
    const core_plan *plan = cores_plan();
    for (pthread_t thread;
         !plan->shared && thread_count < plan->device_count &&
         cores_start_thread(thread_count, keep_core, thread_count ? NULL : &thread_count, &thread);
         thread_count++)
        pthread_detach(thread);

    waiting_group = sandbox_release(box);
    spinning = 0;
    started_ns = 0;
    uint32_t seen = ++turn;
    syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    for (int64_t until_ns = clock_after_s(thread_count ? patience_s : 0); started_ns == 0;) {
        if (clock_now_ns() >= until_ns)
            start(seen);
    }
    return started_ns;
}
