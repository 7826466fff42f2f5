/* The judge's end of one runner in its sandbox. Between these functions the sandbox is stopped. */
#pragma once

#include "judged/outcome.h"
#include "judged/stage.h"
#include "judged/witness.h"

typedef struct session session;

typedef struct {
    const buffer *library; /* NULL for the empty kernel */
    /* NULL for a submission. Otherwise what to call it in messages, such as "the baseline": it
     * may then use a BLAS, and its failures are the judge's. */
    const char *trusted_as;
    size_t tensor_bytes; /* of the largest case that it will be given */
} session_order;

/* Starts the runner and loads the kernel. Sets `*self` even if it fails: free it either way. */
bool session_start(session **self, const session_order *order, const confinement *rules,
                   outcome *result);

/* `memory` must stay open until the case is dropped or a step has failed. */
bool session_load_case(session *self, const stage *memory, const stage_area *outputs,
                       outcome *result);

/* Has the runner let go of the case, so that the host never holds two at once. */
bool session_drop_case(session *self, outcome *result);

/* A call that is neither timed nor checked, on whatever the tensors hold. For trusted kernels. */
bool session_exercise(session *self, outcome *result);

/* Resumes the sandbox, rings, waits for the answer, copies the witnesses and stops it again. */
bool session_call(session *self, witness *witnesses, double *elapsed_us, outcome *result);

/* Appends what the kernel has printed. Accepts NULL. */
void session_append_output(const session *self, buffer *output);

/* Accepts NULL. */
void session_free(session *self);

static inline void session_free_at(session **self)
{
    session_free(*self);
}
