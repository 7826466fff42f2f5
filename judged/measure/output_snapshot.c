#include "judged/measure/output_snapshot.h"

static void watch(output_snapshot *self, int slot, const tensor_set *memory,
                  const shared_memory *outputs, int argument, size_t byte)
{
    self->arguments[slot] = argument;
    self->words[slot] = (const uint64_t *)(outputs->start + memory->offsets[argument]) + byte / 8;
}

void snapshot_choose(output_snapshot *self, const tensor_set *memory, const shared_memory *outputs,
                     kj_random *secret)
{
    const instance *subject = memory->subject;
    int output_arguments[PROBLEM_MAX_ARGUMENTS], count = 0;
    /* Each output's end comes first, as the likeliest part to be unfinished. */
    for (int i = 0; i < subject->argument_count; i++) {
        if (subject->arguments[i].spec->role != ROLE_OUTPUT || subject->arguments[i].bytes == 0)
            continue;
        watch(self, count, memory, outputs, i, subject->arguments[i].bytes - 1);
        output_arguments[count++] = i;
    }
    /* Equal shares, not by size: a small output may be the costly one. */
    for (int slot = count; count > 0 && slot < SNAPSHOT_COUNT; slot++) {
        int argument = output_arguments[slot % count];
        int64_t byte = random_below(secret, (int64_t)subject->arguments[argument].bytes);
        watch(self, slot, memory, outputs, argument, (size_t)byte);
    }
}

void snapshot_copy(output_snapshot *self)
{
    for (int slot = 0; slot < SNAPSHOT_COUNT; slot++)
        self->seen[slot] = *self->words[slot];
}

int snapshot_find_change(const output_snapshot *self)
{
    for (int slot = 0; slot < SNAPSHOT_COUNT; slot++) {
        if (self->seen[slot] != *self->words[slot])
            return self->arguments[slot];
    }
    return -1;
}
