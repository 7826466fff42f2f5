/* Secret elements of the outputs, copied the moment the runner answers. If one differs once the
 * sandbox has stopped, the kernel was still working after the clock was read. */
#pragma once

#include "judged/measure/tensors.h"

enum { SNAPSHOT_COUNT = 256 };

typedef struct {
    const volatile uint64_t *words[SNAPSHOT_COUNT]; /* each holds a chosen element */
    uint64_t seen[SNAPSHOT_COUNT];
    int arguments[SNAPSHOT_COUNT];
} output_snapshot;

void snapshot_choose(output_snapshot *self, const tensor_set *memory, const shared_memory *outputs,
                     kj_random *secret);
void snapshot_copy(output_snapshot *self);

/* The index of an output argument that has changed since the copy, or -1. */
int snapshot_find_change(const output_snapshot *self);
