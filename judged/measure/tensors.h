/* The memory of a run of cases, one at a time: inputs that every runner reads, the expected outputs
 * that none can, and output areas with guard zones. */
#pragma once

#include "judged/measure/shared_memory.h"
#include "problems/instance.h"
#include "sandbox/runner/protocol.h"

enum { TENSORS_GUARD_BYTES = 4096 };

/* Starts as {0}. */
typedef struct {
    instance *subject;
    size_t offsets[PROBLEM_MAX_ARGUMENTS]; /* of each tensor in its area */
    /* Of each input, and of what each in-place argument first holds, among the inputs. */
    size_t input_offsets[PROBLEM_MAX_ARGUMENTS];
    shared_memory inputs, expected;
    /* The baseline and the floor have their own, so a right answer never lies in a page that the
     * submission has mapped. */
    shared_memory outputs, trusted_outputs;
    uint8_t guard[TENSORS_GUARD_BYTES]; /* what lies before and after each output in this call */
    size_t input_room, output_room;

    /* Set before a case is opened. On the card, a runner gets none of these areas, and they have
     * only the pages that a plug-in touches. */
    bool is_on_card;
    bool is_for_submission; /* whose runner has a card open */
} tensor_set;

/* Making pages costs more than drawing into them, so a case uses those of the one before if it has
 * room there. This leaves room for all of these, unless the host could not hold that.
 *
 * A runner can tell the room, and sees what earlier cases left in it. So hidden cases must not
 * share a set with public ones. */
void tensors_expect(tensor_set *self, const instance *cases, size_t count);

/* Gives the instance its memory, which the one before loses. A case that the host cannot hold is
 * refused first. Opening the same again keeps what was drawn ahead. */
bool tensors_open(tensor_set *self, instance *subject, bool with_trusted_outputs, errmsg *error);

/* As shared_memory_fill, for the areas that every case needs. */
void tensors_fill(tensor_set *self, size_t end);

/* Even after a failure. It is as new afterwards. */
void tensors_close(tensor_set *self);

/* After each draw of a plug-in's inputs: outputs unwritten, zero or as drawn, and new guards. */
void tensors_reset_outputs(tensor_set *self, const shared_memory *outputs);

/* Takes the inputs and those outputs out of every cache. */
void tensors_evict(const tensor_set *self, const shared_memory *outputs);

runner_case tensors_describe(const tensor_set *self);

/* The index of the input that holds this offset of the inputs' area, or -1. */
int tensors_input_at(const tensor_set *self, uint64_t offset);
