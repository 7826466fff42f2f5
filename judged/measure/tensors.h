/* The memory of a run of cases, one at a time: inputs that every runner reads, the expected outputs
 * that none can, and output areas with guard zones. */
#pragma once

#include "judged/measure/shared_memory.h"
#include "problems/instance.h"
#include "sandbox/runner/protocol.h"

enum { STAGE_GUARD_BYTES = 4096 };

/* Starts as {0}. */
typedef struct {
    instance *subject;
    size_t offsets[PROBLEM_MAX_ARGUMENTS]; /* of each tensor in its area */
    area inputs, expected;
    /* The baseline and the floor have their own, so a right answer never lies in a page that the
     * submission has mapped. */
    area outputs, trusted_outputs;
    uint8_t guard[STAGE_GUARD_BYTES]; /* what lies before and after each output in this call */
    size_t input_room, output_room;
} stage;

/* Making pages costs more than drawing into them, so a case uses those of the one before if it has
 * room there. This leaves room for all of these, unless the host could not hold that.
 *
 * A runner can tell the room, and sees what earlier cases left in it. So hidden cases must not
 * share a stage with public ones. */
void stage_expect(stage *self, const instance *cases, size_t count);

/* Gives the instance its memory, which the one before loses. A case that the host cannot hold is
 * refused first. Opening the same again keeps what was drawn ahead. */
bool stage_open(stage *self, instance *subject, bool with_trusted_outputs, errmsg *error);

/* As area_fill, for the areas that every case needs. */
void stage_fill(stage *self, size_t end);

/* Even after a failure. It is as new afterwards. */
void stage_close(stage *self);

/* After each draw of the inputs: outputs unwritten or zero; new guards; and, if `evict`, neither
 * inputs nor outputs in any cache. */
void stage_prepare_call(stage *self, const area *outputs, bool evict);

runner_case stage_describe(const stage *self);

/* The index of the input that holds this offset of the inputs' area, or -1. */
int stage_input_at(const stage *self, uint64_t offset);
