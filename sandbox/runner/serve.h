/* The runner's side of the protocol, and the device clock: one implementation, which each front end
 * drives. kjudge-runner links it, and Python loads it as libkjudge-runner.so. */
#pragma once

#include "sandbox/runner/failure.h"

/* What differs between languages. Until `load`, `call` must do nothing. */
typedef struct {
    void (*load)(void);

    /* `tensors[i]` is the address of argument i, or NULL for a scalar: in the card's memory on an
     * accelerator, else in the judge's shared pages. Both stay valid until `unbind`. */
    void (*bind)(const runner_case *next, void *const *tensors);
    void (*call)(void);
    /* Moves results that a call has left elsewhere into the outputs. On an accelerator the span has
     * closed by then, so it must only copy. This and the next may be NULL. */
    void (*collect)(void);
    void (*unbind)(void);

    /* Card memory, 256-byte aligned, that the front end keeps until `unbind`: once for the inputs
     * and then for the outputs, before `bind`. If this is NULL, the back end allocates. It is not
     * called where the tensors stay on the card. */
    void *(*allocate)(uint64_t bytes);
} runner_front;

__attribute__((noreturn)) void runner_serve(const runner_front *front);
