#include "judged/spinners.h"

#include <limits.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "judged/cores.h"

/* Odd while they should spin. A futex, where a condition variable's mutex could be held by a
 * spinner that never gets its core. */
static _Atomic uint32_t turn;
static atomic_int spinning;
static int spinner_count;

static void *spin(void *unused)
{
    (void)unused;
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    for (;;) {
        uint32_t seen = turn;
        if (seen % 2 == 0) {
            syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
            continue;
        }
        spinning++;
        while (turn == seen)
            clock_relax();
    }
    return NULL;
}

void spinners_start(void)
{
    const core_plan *plan = cores_plan();
    if (plan->shared)
        return;
    for (pthread_t thread; spinner_count < plan->device_count &&
                           cores_start_thread(spinner_count, spin, NULL, &thread);
         spinner_count++)
        pthread_detach(thread);
    spinning = 0;
    turn |= 1;
    syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
    for (int64_t until = clock_after_s(1e-3); spinning < spinner_count && clock_now_ns() < until;)
        clock_relax();
}

void spinners_stop(void)
{
    turn += turn % 2;
}
