/* How the judge and the runner talk. The runner shares its process with the submission, so the
 * judge believes nothing that comes this way: it reads a ticket, words for a failure, and on an
 * accelerator a time that it checks against its own clock.
 *
 * The first message on the channel is a runner_setup with the mailbox's page. Each request is a new
 * ticket, written while the sandbox is stopped, and the runner answers with the same one. It
 * answers the first before any submitted code is loaded, so a failure up to there is the judge's
 * own. */
#pragma once

#include <linux/futex.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "common/dtype.h"

/* In the runner's working folder. */
#define RUNNER_KERNEL_FILE "kernel.so"
/* The times of RUNNER_MARK and RUNNER_EXIT as "FROM,TO", in seconds of CLOCK_MONOTONIC. */
#define RUNNER_MARK_FILE ".mark"

enum {
    RUNNER_MAX_ARGUMENTS = 32,
    RUNNER_MAX_REALS = 8,
    RUNNER_MAX_RANK = 8,
    RUNNER_MAX_LAUNCHES = 32,
    RUNNER_MAX_CALL_BYTES = 65536,
    RUNNER_PROOF_BYTES = 4096,
    RUNNER_PROOF_FILL = 0x5A,
};

typedef enum { SPAN_NONE, SPAN_BY_ACTIVITY, SPAN_BY_EVENTS } span_method;

typedef struct {
    char backend[16]; /* empty where the kernel works on the shared pages themselves */
    span_method method;
} runner_setup;

typedef enum {
    RUNNER_LOAD_KERNEL, /* until then the kernel is empty, which gives the floor of the clock */
    RUNNER_LOAD_CASE,   /* a runner_case waits on the channel */
    RUNNER_CALL,
    RUNNER_DROP_CASE,
    /* On an accelerator only. A call there is COPY_IN, CALL and COPY_OUT. Where the tensors stay on
     * the card there is no COPY_IN, and COPY_OUT only collects the span and any returned tensors.
     */
    RUNNER_COPY_IN,
    RUNNER_COPY_OUT,
    RUNNER_CHECK_DEVICE,
    RUNNER_CHECK_SHARING, /* an allocation of RUNNER_PROOF_FILL waits on the channel */
    /* Under a profiler only. */
    RUNNER_MARK, /* what is to be recorded begins */
    RUNNER_EXIT, /* never answered */
} runner_command;

/* Why a runner has given up. None of them earns a score. Those after FAILURE_MEMORY are believed
 * only of Python's runner and the emulator's. */
typedef enum {
    FAILURE_NONE,
    FAILURE_RUNTIME,
    FAILURE_MEMORY,
    FAILURE_COMPILE,
    FAILURE_RULE,
    FAILURE_CANNOT_RUN, /* the emulator lacks what it needs; elsewhere, a FAILURE_COMPILE */
    FAILURE_COUNT,
} runner_failure;

/* The launches, copies or memsets of one name. */
typedef struct {
    char name[116];
    uint32_t count;
    double time_us;
} runner_launch;

/* The device's own account of one call. */
typedef struct {
    double span_us;
    uint32_t launch_count;
    runner_launch launches[RUNNER_MAX_LAUNCHES];
} runner_span;

/* What Python's runner saw a call do. */
typedef struct {
    bool lists_operators; /* the judge's to set, for a call that is not timed */
    uint32_t own_kernels;
    char operators[4096]; /* with spaces between them */
} runner_usage;

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding) */
    _Atomic uint32_t request;
    runner_command command;
    bool may_sleep; /* neither side spins: they share a core, or the clock is not the judge's */

    /* After a crash: the region of the faulting address, and its offset there. */
    _Atomic uint32_t fault_region;
    _Atomic uint64_t fault_offset;

    /* On a cache line of its own, since the judge spins on it. */
    _Alignas(128) _Atomic uint32_t answer;

    _Alignas(128) bool flush_cache; /* with COPY_IN */
    uint64_t check_bytes;           /* with CHECK_DEVICE: how much memory must be free */
    runner_span span;               /* after COPY_OUT */
    runner_usage usage;

    uint32_t failure; /* a runner_failure, written just before the runner exits */
    char words[900];  /* its reason; or, without one, a hint in case the answer is wrong */
} runner_mailbox;

typedef enum { REGION_NONE, REGION_INPUTS, REGION_OUTPUTS, REGION_NULL } runner_region;

typedef struct {
    runner_region region; /* NONE for a scalar */
    bool is_real;
    int64_t integer; /* or a tensor's offset in its region */
    double real;
    char name[72];
    dtype type;
    char torch_type[32];
    int rank;
    int64_t shape[RUNNER_MAX_RANK], strides[RUNNER_MAX_RANK];
    uint64_t bytes; /* from its first element to its last */
} runner_argument;

/* Comes with the descriptors of the inputs and of the outputs. */
typedef struct {
    uint64_t input_bytes, output_bytes;
    uint64_t order_seed;      /* for an emulator's choice of which thread runs first */
    bool has_writable_inputs; /* as other judges' problems have: the check never reads them */
    int argument_count;
    runner_argument arguments[RUNNER_MAX_ARGUMENTS];
    char call[RUNNER_MAX_CALL_BYTES]; /* empty, or JSON from the reference process, for Python */
    /* 0, or where the outputs begin in one allocation on the card, which both descriptors name. */
    uint64_t card_outputs_at;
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
