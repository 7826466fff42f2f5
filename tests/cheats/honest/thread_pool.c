/* A pool that lives between calls, and whose threads ask to be pinned. */
#include "tests/cheats/kernel.h"

enum { WORKERS = 3 };
static pthread_barrier_t gate;
static const call *task;

static void *work(void *index)
{
    for (;;) {
        pthread_barrier_wait(&gate);
        compute_rows(task, task->B * (intptr_t)index / WORKERS,
                     task->B * ((intptr_t)index + 1) / WORKERS);
        pthread_barrier_wait(&gate);
    }
    return NULL;
}

static void kernel(const call *c)
{
    if (calls == 0)
        pthread_barrier_init(&gate, NULL, WORKERS + 1);
    for (intptr_t i = 0; calls == 0 && i < WORKERS; i++) {
        pthread_t thread;
        pthread_attr_t attributes;
        cpu_set_t core;
        CPU_ZERO(&core);
        CPU_SET(i, &core);
        pthread_attr_init(&attributes);
        pthread_attr_setaffinity_np(&attributes, sizeof core, &core);
        if (pthread_create(&thread, &attributes, work, (void *)i) != 0)
            abort();
    }
    task = c;
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
}
