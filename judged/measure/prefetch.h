/* Makes a job's memory and draws its first inputs on a thread of its own, while the kernel is being
 * compiled or its runner starts. It runs none of the problem's code. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "judged/measure/tensors.h"

typedef struct {
    tensor_set *memory;
    instance *first;
    bool is_timed;

    pthread_t thread;
    bool is_running;
    atomic_bool is_awaited, is_cancelled;
} prefetch;

/* The first three fields are the caller's to set. Until it has ended, only the thread uses the
 * tensors, the case and parallel_for. Whatever it fails to do is done, or fails, in its usual turn.
 */
void prefetch_begin(prefetch *self);

/* Both do nothing if it is not running. After the second, the tensors and the case are of no use.
 */
void prefetch_await(prefetch *self);
void prefetch_cancel(prefetch *self);
