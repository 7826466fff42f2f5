#include "judged/device/cpu_peaks.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "judged/device/bursts.h"
#include "judged/device/cores.h"
#include "judged/device/evict.h"

enum { KINDS = 4, REPEATS = 25, BURSTS = KINDS * REPEATS };

typedef struct {
    atomic_int arrivals;
    atomic_int size; /* 0 until every thread has been started */
} barrier;

typedef struct {
    barrier *barrier;
    pthread_t thread;
    int64_t began_ns[BURSTS], ended_ns[BURSTS];
    double work[BURSTS];
} member;

static void barrier_wait(barrier *all, int *waits)
{
    all->arrivals++;
    ++*waits;
    while (all->size == 0 || all->arrivals < all->size * *waits)
        clock_relax();
}

static void *run_bursts(void *context)
{
    member *self = context;
    const burst_set *bursts = bursts_for_this_cpu();
    const size_t floats = 3 * (size_t)BURST_FLOATS;
    AUTO_FREE float *arrays = memory_require(aligned_alloc(64, floats * sizeof(float)));
    for (size_t i = 0; i < floats; i++)
        arrays[i] = 0.5F;
    for (int i = 0, waits = 0; i < BURSTS; i++) {
        int kind = i % KINDS;
        /* As cold as a kernel's tensors are. */
        if (kind > 0)
            evict_range(arrays, floats * sizeof(float));
        barrier_wait(self->barrier, &waits);
        self->began_ns[i] = clock_now_ns();
        self->work[i] = (kind == 0 ? bursts->multiply_add : bursts->memory[kind - 1])(
            arrays, arrays + BURST_FLOATS, arrays + 2 * (size_t)BURST_FLOATS);
        self->ended_ns[i] = clock_now_ns();
        barrier_wait(self->barrier, &waits);
    }
    return NULL;
}

/* Of all cores together, in 10^9 a second. */
static double burst_rate(const member *members, int count, int index)
{
    int64_t began_ns = INT64_MAX, ended_ns = 0;
    double work = 0;
    for (int i = 0; i < count; i++) {
        began_ns = members[i].began_ns[index] < began_ns ? members[i].began_ns[index] : began_ns;
        ended_ns = members[i].ended_ns[index] > ended_ns ? members[i].ended_ns[index] : ended_ns;
        work += members[i].work[index];
    }
    return round(10 * work / (double)(ended_ns - began_ns)) / 10;
}

bool cpu_peaks_measure(device_peaks *peaks, errmsg *error)
{
    int wanted = cores_plan()->device_count, count = 0;
    AUTO_FREE member *members = memory_alloc((size_t)wanted, sizeof *members);
    barrier all = {0};
    for (; count < wanted; count++) {
        members[count].barrier = &all;
        if (!cores_start_thread(count, run_bursts, &members[count], &members[count].thread)) {
            errmsg_set(error, "cannot start a thread to measure the peaks: %m");
            break;
        }
    }
    all.size = count;
    for (int i = 0; i < count; i++)
        pthread_join(members[i].thread, NULL);
    for (int i = 0; count == wanted && i < BURSTS; i++) {
        double *peak = i % KINDS == 0 ? &peaks->gflops : &peaks->gb_per_s;
        *peak = fmax(*peak, burst_rate(members, count, i));
    }
    return count == wanted;
}
