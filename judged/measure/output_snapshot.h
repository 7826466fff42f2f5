/* Secret elements of the outputs, copied the moment the bell rings. If one differs once the sandbox
 * has stopped, the kernel was still working after the clock was read. */
#pragma once

#include "judged/measure/tensors.h"

enum { WITNESS_COUNT = 256 };

typedef struct {
    const volatile uint64_t *words[WITNESS_COUNT]; /* each holds a chosen element */
    uint64_t seen[WITNESS_COUNT];
    int arguments[WITNESS_COUNT];
} witness;

void witness_choose(witness *self, const stage *memory, const area *outputs, kj_random *secret);
void witness_copy(witness *self);

/* The index of an output argument that has changed since the copy, or -1. */
int witness_find_change(const witness *self);
