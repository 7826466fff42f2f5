/* Runs one program confined and limited: no network, no privileges, a read-only root, and a small
 * private working folder. Nothing that it does or leaves there is trusted. */
#pragma once

#include <stdint.h>

#include "common/errmsg.h"
#include "sandbox/spec.h"

typedef enum {
    SANDBOX_ALIVE,
    SANDBOX_EXITED,
    SANDBOX_SIGNALLED,
    SANDBOX_OVER_TIME,
    SANDBOX_OVER_MEMORY,
    SANDBOX_OVER_THREADS,
    SANDBOX_OVER_DISK,
    SANDBOX_OVER_OUTPUT,
    SANDBOX_UNSTOPPABLE,
    SANDBOX_BROKEN, /* the host's fault, not the program's */
} sandbox_state;

typedef struct sandbox sandbox;

/* NULL if isolation cannot be had, with a message that gives the fix. */
sandbox *sandbox_start(const sandbox_spec *asked, errmsg *error);

/* Starts and ends a sandbox, to learn whether that works. */
bool sandbox_probe(errmsg *error);

/* Collects output and enforces the limits, without waiting. They are enforced only here, so call
 * it every few milliseconds while the program runs. Any state but ALIVE is final. */
sandbox_state sandbox_poll(sandbox *self, int64_t deadline_ns);

/* Polls until the state is final. */
sandbox_state sandbox_wait(sandbox *self, int64_t deadline_ns);

/* Stops every process and thread. ALIVE means that all have stopped, within the limits. */
sandbox_state sandbox_freeze(sandbox *self);
void sandbox_resume(sandbox *self);

/* Replaces the limit on memory by `bytes`, perhaps `on_top` of twice what is in use now: twice,
 * since a child shows its parent's pages as its own until it has started its program. */
void sandbox_limit_memory(sandbox *self, size_t bytes, bool on_top);

typedef struct {
    size_t threads, memory_bytes, output_bytes;
    uint64_t files, blocks; /* in its working folder */
} sandbox_usage;

/* What it holds now. The memory is 0 once it has ended. */
sandbox_usage sandbox_usage_of(sandbox *self);

/* The last time that a thread was seen not to have stopped. */
int64_t sandbox_last_awake_ns(const sandbox *self);

/* For a caller that resumes it from another thread: the process group to send SIGCONT to, soon. */
pid_t sandbox_release(sandbox *self);

/* The exit status or signal, once the state says which. */
int sandbox_status(const sandbox *self);

/* The final state as the rest of a sentence: "was killed by SIGSEGV (Segmentation fault)". */
const char *sandbox_ending(const sandbox *self);

/* What it wrote to stdout and stderr: any bytes, up to the limit. */
const buffer *sandbox_output(const sandbox *self);

/* Ends every process, and then reads a regular file that it left in its working folder. */
bool sandbox_take_file(sandbox *self, const char *name, size_t max_bytes, buffer *content,
                       errmsg *error);

/* Returns when every process has ended. Accepts NULL. */
void sandbox_free(sandbox *self);

static inline void sandbox_free_at(sandbox **self)
{
    sandbox_free(*self);
}
