/* One case's memory, and single calls on it by the device's clock. Every kind of trial is made of
 * these. */
#pragma once

#include "judged/measure/runner.h"

typedef struct {
    clock_kind clock;
    bool evict;
    outcome *result;
    tensor_set *memory;

    kj_random secret;
    runner_span span; /* of the last call on an accelerator */
} call_site;

/* Opens the case on the stage. The first four fields are the caller's to set. */
bool call_open(call_site *self, instance *subject, bool with_second_outputs);

/* Inputs that no call has seen. */
void call_draw(call_site *self);

/* Resets the outputs, and calls on the inputs as they are. */
bool call_make(call_site *self, runner_handle *runner, const shared_memory *outputs,
               call_reading *reading);

/* Of the last call on those outputs. A wrong answer comes with the runner's hint. */
bool call_check(call_site *self, const runner_handle *runner, const shared_memory *outputs,
                bool in_full);

/* For after the check, so that a kernel that does nothing hears that it is wrong. */
bool call_has_possible_span(const call_site *self, const call_reading *reading);

/* Gives a runner that compiles in its first call that call. Unchecked, since tuning calls a kernel
 * many times over on the same outputs. */
bool call_let_compile(call_site *self, runner_handle *runner, const shared_memory *outputs);
