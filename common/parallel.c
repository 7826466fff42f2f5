#include "common/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "common/clock.h"

static struct {
    pthread_mutex_t lock;
    pthread_cond_t wake;
    int64_t vacancies; /* how many more workers may join the current loop */
    atomic_int busy;
    atomic_int_fast64_t next;
    int64_t count, grain;
    parallel_body *body;
    void *context;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};

static void take_pieces(void)
{
    for (int64_t begin; (begin = atomic_fetch_add(&pool.next, pool.grain)) < pool.count;) {
        int64_t end = begin + pool.grain;
        pool.body(pool.context, begin, end < pool.count ? end : pool.count);
    }
}

static void *work(void *unused)
{
    (void)unused;
    for (;;) {
        pthread_mutex_lock(&pool.lock);
        while (pool.vacancies == 0)
            pthread_cond_wait(&pool.wake, &pool.lock);
        pool.vacancies--;
        pool.busy++;
        pthread_mutex_unlock(&pool.lock);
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

static void set_vacancies(int64_t count)
{
    pthread_mutex_lock(&pool.lock);
    pool.vacancies = count;
    pthread_mutex_unlock(&pool.lock);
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
    pool.next = 0;
    set_vacancies((count - 1) / grain);
    pthread_cond_broadcast(&pool.wake);
    take_pieces();
    set_vacancies(0);
    while (pool.busy)
        clock_relax();
}
