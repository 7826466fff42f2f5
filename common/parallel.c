#include "common/parallel.h"

#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/clock.h"

/* A small case is a few loops in a row, each as short as the time that waking a thread takes. */
static const double linger_s = 100e-6;

static struct {
    atomic_int vacancies; /* how many more workers may join the current loop; a futex */
    atomic_int busy, asleep;
    atomic_bool resting;
    atomic_int_fast64_t next;
    int64_t count, grain;
    parallel_body *body;
    void *context;
    const atomic_bool *given_up; /* or NULL */
} pool;

static _Thread_local const atomic_bool *own_flag;

static void take_pieces(void)
{
    for (int64_t begin; (begin = atomic_fetch_add(&pool.next, pool.grain)) < pool.count;) {
        if (pool.given_up && *pool.given_up)
            return;
        int64_t end = begin + pool.grain;
        pool.body(pool.context, begin, end < pool.count ? end : pool.count);
    }
}

static void await_vacancy(void)
{
    for (int64_t until_ns = clock_after_s(linger_s); pool.vacancies <= 0; clock_relax()) {
        if (!pool.resting && clock_now_ns() < until_ns)
            continue;
        pool.asleep++;
        syscall(SYS_futex, &pool.vacancies, FUTEX_WAIT_PRIVATE, 0, NULL, NULL, 0);
        pool.asleep--;
        until_ns = clock_after_s(linger_s);
    }
}

static void *work(void *unused)
{
    (void)unused;
    for (;;) {
        await_vacancy();
        /* Busy first, so that a loop cannot end without seeing a worker that has joined it. */
        pool.busy++;
        int open = pool.vacancies;
        if (open > 0 && atomic_compare_exchange_strong(&pool.vacancies, &open, open - 1))
            take_pieces();
        pool.busy--;
    }
    return NULL;
}

static void start_workers(void)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0)
        return;
    for (int core = 0, seen = 0; core < CPU_SETSIZE; core++) {
        pthread_t thread;
        /* A worker that cannot start only leaves more for the others. */
        if (!CPU_ISSET(core, &allowed) || seen++ == 0 || pthread_create(&thread, NULL, work, NULL))
            continue;
        cpu_set_t own;
        CPU_ZERO(&own);
        CPU_SET(core, &own);
        pthread_setaffinity_np(thread, sizeof own, &own);
        pthread_detach(thread);
    }
}

void parallel_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_workers);
}

void parallel_rest(void)
{
    pool.resting = true;
}

void parallel_give_up_when(const atomic_bool *flag)
{
    own_flag = flag;
}

static void await_workers(void)
{
    /* One that is late may be waiting for this very core. */
    for (int64_t until_ns = clock_after_s(linger_s); pool.busy; clock_relax()) {
        if (clock_now_ns() >= until_ns)
            sched_yield();
    }
}

void parallel_for(int64_t count, int64_t grain, parallel_body *body, void *context)
{
    grain = grain > 0 ? grain : 1;
    if (count <= grain) {
        if (count > 0)
            body(context, 0, count);
        return;
    }
    parallel_start();
    pool.count = count;
    pool.grain = grain;
    pool.body = body;
    pool.context = context;
    pool.given_up = own_flag;
    pool.next = 0;
    pool.resting = false;
    int wanted = (count - 1) / grain < INT_MAX ? (int)((count - 1) / grain) : INT_MAX;
    pool.vacancies = wanted;
    if (pool.asleep)
        syscall(SYS_futex, &pool.vacancies, FUTEX_WAKE_PRIVATE, wanted, NULL, NULL, 0);
    take_pieces();
    pool.vacancies = 0;
    await_workers();
}
