/* How the processor is divided: the judge keeps one core for its clock, and the `cpu` device gets
 * the others that this process may use. */
#pragma once

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>

typedef struct {
    cpu_set_t all, judge, device;
    int device_count;
    bool shared; /* there is only one, so the clock is coarse */
} core_plan;

/* Made on first use, from the affinity that the process then has. */
const core_plan *cores_plan(void);

/* "AMD EPYC 9654, 95 cores": the device's, not the host's. */
const char *cores_model(void);

/* Moves the calling thread to the judge's core, and lets it go again. */
void cores_pin_judge(void);
void cores_unpin_judge(void);

/* Starts a thread on the device's `index`th core. False leaves the cause in errno. */
bool cores_start_thread(int index, void *(*body)(void *), void *context, pthread_t *thread);
