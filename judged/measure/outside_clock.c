#include "judged/measure/outside_clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"
#include "judged/device/cores.h"

enum {
    /* What copying the snapshot may take. Any more is charged to the kernel, which could have been
     * working meanwhile, so that delaying the judge gains it nothing. */
    SNAPSHOT_ALLOWANCE_NS = 3000,
    /* The same for stopping, so that holding it off buys no free work. */
    STOP_ALLOWANCE_NS = 1000000,
};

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

/* Returns the time just before the sandbox was resumed, as soon as that is known.
 *
 * Waking a task on another core takes an interrupt, and that core's way out of sleep, and both vary
 * by more than the clock may err. So a thread on the device's first core does it and steps aside,
 * while one on each other core keeps that awake until the moment. All have idle priority, so the
 * scheduler counts their cores as free and puts each of the kernel's threads back where it was. */
static int64_t resume_from_device_core(sandbox *box)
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

static int64_t excess_ns(int64_t taken_ns, int64_t allowed_ns)
{
    return taken_ns > allowed_ns ? taken_ns - allowed_ns : 0;
}

/* All the time for which the sandbox was not stopped. `snapshot` is NULL on a card. */
static bool time_request(runner_handle *runner, runner_command command, output_snapshot *snapshot,
                         double *taken_us, outcome *result)
{
    runner_request(runner, command);
    int64_t began_ns = runner->requested_ns;
    if (snapshot && !runner->rules->is_crowded)
        began_ns = resume_from_device_core(runner->box);
    else
        runner_resume(runner);
    sandbox_state state = runner_await(runner);
    int64_t answered_ns = clock_now_ns();
    if (snapshot)
        snapshot_copy(snapshot);
    int64_t copied_ns = clock_now_ns();
    if (!runner_stop(runner, state, command == RUNNER_CALL ? "in run_kernel" : "between calls",
                     result))
        return false;
    int64_t charged_ns =
        excess_ns(copied_ns - answered_ns, SNAPSHOT_ALLOWANCE_NS) +
        excess_ns(sandbox_last_awake_ns(runner->box) - copied_ns, STOP_ALLOWANCE_NS);
    *taken_us = (double)(answered_ns - began_ns + charged_ns) / 1e3;
    return true;
}

bool outside_clock_call(runner_handle *runner, output_snapshot *snapshot, call_reading *reading,
                        outcome *result)
{
    bool answered = time_request(runner, RUNNER_CALL, snapshot, &reading->outside_us, result);
    runner->compiling = false;
    return answered;
}

bool outside_clock_call_on_card(runner_handle *runner, bool flush_cache, call_reading *reading,
                                runner_span *span, outcome *result)
{
    double in_us = 0, out_us;
    runner_mailbox_of(runner)->flush_cache = flush_cache;
    if (!(runner->memory->is_on_card ||
          time_request(runner, RUNNER_COPY_IN, NULL, &in_us, result)) ||
        !time_request(runner, RUNNER_CALL, NULL, &reading->outside_us, result) ||
        !time_request(runner, RUNNER_COPY_OUT, NULL, &out_us, result))
        return false;
    runner->compiling = false;
    *span = runner_mailbox_of(runner)->span;
    reading->round_us = in_us + reading->outside_us + out_us;
    reading->span_us = span->span_us;
    return true;
}
