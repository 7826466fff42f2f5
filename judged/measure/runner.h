/* The judge's end of one runner in its sandbox. Between these functions the sandbox is stopped,
 * unless it has a profiler. */
#pragma once

#include "judged/build/recipe.h"
#include "judged/measure/output_snapshot.h"
#include "judged/measure/reading.h"
#include "judged/measure/tensors.h"

typedef struct session session;

typedef struct {
    const program *built;
    const device *host;
    span_method method;
    /* NULL for a submission. Otherwise what to call it in messages, such as "the baseline": its
     * failures are then the judge's. */
    const char *trusted_as;
    size_t tensor_bytes; /* of the largest case that it will be given */
} session_order;

/* Starts the runner and leaves it to get ready. It runs no submitted code yet. */
session *session_launch(const session_order *order, const confinement *rules, errmsg *error);

/* Launches the runner if `*self` is NULL, and loads the kernel. Free `*self` even if it fails. */
bool session_start(session **self, const session_order *order, const confinement *rules,
                   outcome *result);

/* `memory` must stay open until the case is dropped or a step has failed. */
bool session_load_case(session *self, const stage *memory, const area *outputs, outcome *result);

/* Whether the next call is one in which the kernel may compile, and so cannot be timed. */
bool session_will_compile(const session *self);

/* Has the runner let go of the case, so that the host never holds two at once. */
bool session_drop_case(session *self, outcome *result);

/* A call that is not timed, on whatever the tensors hold. Not for an accelerator. */
bool session_exercise(session *self, outcome *result);

/* On `cpu`: resumes the sandbox, rings, waits for the answer, copies the witnesses and stops it. */
bool session_call(session *self, witness *witnesses, call_reading *reading, outcome *result);

/* On an accelerator: copies in, calls and copies out. `span` is the sandbox's word alone. */
bool session_call_on_card(session *self, bool flush_cache, call_reading *reading, runner_span *span,
                          outcome *result);

/* Proves that the card works and has that much memory free. */
bool session_check_card(session *self, size_t bytes, outcome *result);

/* For a profiler: says that the calls to record begin here. */
bool session_mark(session *self, outcome *result);

/* Has the runner exit, and waits that long for the profiler around it to end well. */
bool session_finish(session *self, double seconds, outcome *result);

/* As sandbox_take_file. */
bool session_take_file(session *self, const char *name, size_t max_bytes, buffer *content,
                       errmsg *error);

/* What the runner has noticed that could explain a wrong answer, or "". The caller frees it. */
char *session_hint(const session *self);

/* Appends what the kernel has printed. Accepts NULL. */
void session_append_output(const session *self, buffer *output);

/* Accepts NULL. */
void session_free(session *self);

static inline void session_free_at(session **self)
{
    session_free(TAKE(*self));
}
