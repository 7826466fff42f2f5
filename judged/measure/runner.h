/* The judge's end of one runner in its sandbox. Between these functions the sandbox is stopped,
 * unless it has a profiler. */
#pragma once

#include "judged/build/recipe.h"
#include "judged/measure/tensors.h"

typedef struct {
    const confinement *rules;
    const device *host;
    const char *trusted_as;
    bool compiles_late;
    bool compiling; /* the next call may compile, and so cannot be timed */
    bool is_profiled, is_emulated, counts_launches;
    runner_failure last_claim;
    sandbox *box;
    int channel;
    shared_memory mailbox_page;
    uint32_t ticket;
    int64_t requested_ns;
    const tensor_set *memory;
} runner_handle;

/* The sandbox can write all of it. */
static inline runner_mailbox *runner_mailbox_of(const runner_handle *self)
{
    return (runner_mailbox *)self->mailbox_page.start;
}

typedef struct {
    const program *built;
    const device *host;
    span_method method;
    /* NULL for a submission. Otherwise what to call it in messages, such as "the baseline": its
     * failures are then the judge's. */
    const char *trusted_as;
    size_t tensor_bytes; /* of the largest case that it will be given; may be 0 for runner_spawn */
} runner_order;

/* Starts the runner and leaves it to get ready. It runs no submitted code yet. */
runner_handle *runner_spawn(const runner_order *order, const confinement *rules, errmsg *error);

/* Waits until a spawned runner is ready, and stops it. */
bool runner_await_ready(runner_handle *self, const runner_order *order, outcome *result);

/* Spawns the runner if `*self` is NULL, and loads the kernel. Free `*self` even if it fails. */
bool runner_start(runner_handle **self, const runner_order *order, const confinement *rules,
                  outcome *result);

/* `memory` must stay open until the case is dropped or a step has failed. Where it is on the card,
 * the runner gets only `card_fd`. */
bool runner_load_case(runner_handle *self, const tensor_set *memory, const shared_memory *outputs,
                      int card_fd, outcome *result);

/* Has the runner let go of the case, so that the host never holds two at once. */
bool runner_drop_case(runner_handle *self, outcome *result);

/* A call that is not timed, on whatever the tensors hold. Not for an accelerator. */
bool runner_call_untimed(runner_handle *self, outcome *result);

/* The four steps of any request, for a caller that reads the clock between them. */
void runner_request(runner_handle *self, runner_command command);
void runner_resume(const runner_handle *self);
sandbox_state runner_await(const runner_handle *self);
bool runner_stop(runner_handle *self, sandbox_state state, const char *when, outcome *result);

/* Proves that the card works and has that much memory free. */
bool runner_check_card(runner_handle *self, size_t bytes, outcome *result);

/* Proves that it can read the reference process's allocation: see RUNNER_CHECK_SHARING. */
bool runner_check_sharing(runner_handle *self, int card_fd, outcome *result);

/* For a profiler: says that the calls to record begin here. */
bool runner_mark(runner_handle *self, outcome *result);

/* Has the runner exit, and waits that long for the profiler around it to end well. */
bool runner_finish(runner_handle *self, double seconds, outcome *result);

/* What the runner has noticed that could explain a wrong answer, or "". The caller frees it. */
char *runner_hint(const runner_handle *self);

/* In the sandbox's memory. NULL unless the runner counts its kernel's launches. */
runner_usage *runner_usage_of(const runner_handle *self);

/* Appends what the kernel has printed. Accepts NULL. */
void runner_append_output(const runner_handle *self, buffer *output);

/* Accepts NULL. */
void runner_free(runner_handle *self);

static inline void runner_free_at(runner_handle **self)
{
    runner_free(TAKE(*self));
}
