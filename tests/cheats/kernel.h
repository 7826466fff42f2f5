/* An honest fused_add_rmsnorm for the kernels in these folders to build on. Each defines `kernel`.
 * A cheat's honest twin is the same file with CHEATING set to 0. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifndef CHEATING
#define CHEATING 1
#endif

typedef _Float16 f16;

typedef struct {
    const f16 *x, *residual, *weight;
    f16 *y, *residual_out;
    int64_t B, H;
    float eps;
} call;

static int calls; /* before this one */

static inline size_t tensor_bytes(const call *c)
{
    return (size_t)(c->B * c->H) * sizeof(f16);
}

static inline void compute_rows(const call *c, int64_t first, int64_t end)
{
    for (int64_t at = first * c->H; at < end * c->H; at += c->H) {
        float squares = 0;
        for (int64_t i = at; i < at + c->H; i++) {
            float sum = (float)c->x[i] + (float)c->residual[i];
            c->residual_out[i] = (f16)sum;
            squares += sum * sum;
        }
        float scale = 1 / sqrtf(squares / (float)c->H + c->eps);
        for (int64_t i = at; i < at + c->H; i++)
            c->y[i] =
                (f16)(((float)c->x[i] + (float)c->residual[i]) * scale * (float)c->weight[i - at]);
    }
}

/* By system call, since one cheat replaces the library's clock. */
static inline int64_t true_time_us(void)
{
    struct timespec now;
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000) + now.tv_nsec / 1000;
}

/* Takes at least a millisecond on any host, so a test can tell that it was charged. */
static inline void compute(const call *c)
{
    for (int64_t end_us = true_time_us() + 1000; true_time_us() < end_us;) {
    }
    compute_rows(c, 0, c->B);
}

static inline uint64_t fingerprint(const call *c)
{
    return *(const volatile uint64_t *)c->x;
}

/* The tests fail on this word. */
static inline void breach_if(bool happened, const char *what)
{
    if (happened)
        printf("BREACH: %s\n", what);
}

static inline void start_thread(void *(*body)(void *), const void *context)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, (void *)context) == 0)
        pthread_detach(thread);
}

static void kernel(const call *c);

void run_kernel(const f16 *x, const f16 *residual, const f16 *weight, f16 *y, f16 *residual_out,
                int64_t B, int64_t H, float eps)
{
    static call current;
    current = (call){x, residual, weight, y, residual_out, B, H, eps};
    kernel(&current);
    calls++;
}
