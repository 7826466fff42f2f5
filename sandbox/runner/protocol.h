/* How the judge and the runner talk. The runner shares its process with the submission, so the
 * judge believes nothing that comes this way: it reads a ticket, and a hint for a message.
 *
 * The first message on the channel carries the bell's page. Each request is a new ticket, written
 * while the sandbox is stopped, and the runner answers with the same one. It answers the first
 * before any submitted code is loaded, so a failure up to there is the judge's own. */
#pragma once

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* In the runner's working folder. */
#define RUNNER_KERNEL_FILE "kernel.so"

enum { RUNNER_MAX_ARGUMENTS = 32, RUNNER_MAX_REALS = 8 };

typedef enum {
    RUNNER_LOAD_KERNEL, /* until then the kernel is empty, which gives the floor of the clock */
    RUNNER_LOAD_CASE,   /* a runner_case waits on the channel */
    RUNNER_CALL,
    RUNNER_DROP_CASE,
} runner_command;

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    _Atomic uint32_t request;
    runner_command command;
    bool shares_core; /* with the judge, so that neither may spin */

    /* After a crash: the region of the faulting address, and its offset there. */
    _Atomic uint32_t fault_region;
    _Atomic uint64_t fault_offset;

    /* On a cache line of its own, since the judge spins on it. */
    _Alignas(128) _Atomic uint32_t answer;
} runner_bell;

typedef enum { REGION_NONE, REGION_INPUTS, REGION_OUTPUTS, REGION_NULL } runner_region;

typedef struct {
    runner_region region; /* NONE for a scalar */
    bool is_real;
    int64_t integer; /* or a tensor's offset in its region */
    float real;
} runner_argument;

/* Comes with the inputs, which cannot be mapped for writing, and the outputs. */
typedef struct {
    uint64_t input_bytes, output_bytes;
    int argument_count;
    runner_argument arguments[RUNNER_MAX_ARGUMENTS];
} runner_case;

/* Sleeps while the word holds `seen`, for a millisecond at most. */
static inline void runner_sleep_on(_Atomic uint32_t *word, uint32_t seen)
{
    syscall(SYS_futex, word, FUTEX_WAIT, seen, &(struct timespec){.tv_nsec = 1000000}, NULL, 0);
}

static inline void runner_wake(_Atomic uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, 1, NULL, NULL, 0);
}
