#include "judged/measure/tensors.h"

#include <sodium.h>
#include <stdio.h>
#include <uv.h>

#include "common/parallel.h"
#include "judged/device/evict.h"

_Static_assert((int)PROBLEM_MAX_ARGUMENTS <= (int)RUNNER_MAX_ARGUMENTS,
               "the runner takes them all");
_Static_assert((int)PROBLEM_MAX_REALS <= (int)RUNNER_MAX_REALS, "the runner takes them all");
_Static_assert((int)PROBLEM_MAX_RANK <= (int)RUNNER_MAX_RANK, "the runner takes them all");

enum { ALIGNMENT = 256, ELEMENTS_PER_TASK = 1 << 20 };

typedef struct {
    size_t inputs, outputs, expected, trusted_outputs;
} case_sizes;

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

/* The judge draws a plug-in's inputs, and what its in-place arguments first hold. */
static bool is_drawn_here(const instance *subject, int argument)
{
    return subject->plugin && subject->arguments[argument].spec->draw != DRAW_BY_PLUGIN;
}

/* Places the tensors of one role, and returns the size of their area. Inputs get the same gaps as
 * outputs do for guards, so that reading a vector past the end does not crash. */
static size_t lay_out(const instance *subject, argument_role role, size_t *offsets)
{
    size_t end = 0;
    for (int i = 0; i < subject->argument_count; i++) {
        const instance_argument *tensor = &subject->arguments[i];
        if (tensor->spec->role != role && !(role == ROLE_INPUT && is_drawn_here(subject, i)))
            continue;
        /* Each starts at its own place in a page, or equal indices would share a cache set. */
        size_t page = (end + TENSORS_GUARD_BYTES + 4095) / 4096 * 4096;
        offsets[i] = page + (size_t)i * 3 * ALIGNMENT % 4096;
        end = offsets[i] + tensor->bytes + TENSORS_GUARD_BYTES;
    }
    return end ? end : TENSORS_GUARD_BYTES;
}

/* On top of what the set has already. */
static bool fits(const tensor_set *self, size_t needed, errmsg *error)
{
    if (needed == 0)
        return true;
    size_t held = self->inputs.filled + self->expected.filled + self->outputs.filled +
                  self->trusted_outputs.filled;
    uint64_t available = uv_get_free_memory(), cgroup = uv_get_constrained_memory();
    if (cgroup && cgroup < available + held)
        available = larger(cgroup, held) - held;
    return needed <= available ||
           FAIL(error, "the case needs %.1f GB of memory, and this host has %.1f GB free",
                (double)needed / 0x1p30, (double)available / 0x1p30);
}

void tensors_expect(tensor_set *self, const instance *cases, size_t count)
{
    size_t input_room = 0, output_room = 0, offsets[PROBLEM_MAX_ARGUMENTS];
    for (size_t i = 0; i < count; i++) {
        input_room = larger(input_room, lay_out(&cases[i], ROLE_INPUT, offsets));
        output_room = larger(output_room, lay_out(&cases[i], ROLE_OUTPUT, offsets));
    }
    if (!fits(self, input_room + 3 * output_room, &(errmsg){0}))
        return;
    self->input_room = input_room;
    self->output_room = output_room;
}

static void release_areas(tensor_set *self)
{
    shared_memory_release(&self->inputs);
    shared_memory_release(&self->expected);
    shared_memory_release(&self->outputs);
    shared_memory_release(&self->trusted_outputs);
}

/* All but the inputs that are drawn whole, so that a case is the same whichever came before it. */
static void clear_leftovers(const tensor_set *self, case_sizes sizes)
{
    size_t begin = 0;
    for (int i = 0; i < self->subject->argument_count; i++) {
        const instance_argument *tensor = &self->subject->arguments[i];
        if (!is_drawn_here(self->subject, i))
            continue;
        shared_memory_clear(&self->inputs, begin, self->input_offsets[i]);
        begin = self->input_offsets[i] + tensor->bytes;
    }
    shared_memory_clear(&self->inputs, begin, sizes.inputs);
    shared_memory_clear(&self->expected, 0, sizes.expected);
}

static size_t lack(const shared_memory *part, size_t size)
{
    return larger(size, part->filled) - part->filled;
}

static bool can_grow_to(const tensor_set *self, case_sizes sizes, errmsg *error)
{
    return fits(self,
                lack(&self->inputs, sizes.inputs) + lack(&self->expected, sizes.expected) +
                    lack(&self->outputs, sizes.outputs) +
                    lack(&self->trusted_outputs, sizes.trusted_outputs),
                error);
}

static bool use(const tensor_set *self, shared_memory *part, size_t size, size_t room,
                shared_memory_access access, errmsg *error)
{
    if (!part->start && !shared_memory_make(part, larger(size, room), access, error))
        return false;
    if (!self->is_on_card)
        shared_memory_fill(part, size);
    part->size = size;
    return true;
}

/* The three areas for outputs always have the same room. */
static bool use_areas(tensor_set *self, case_sizes sizes, errmsg *error)
{
    /* The reference process writes the inputs, and keeps a copy of its own for the check. */
    shared_memory_access access = self->subject->plugin && !self->is_on_card
                                      ? MEMORY_READ_BY_OTHERS
                                      : MEMORY_WRITTEN_BY_OTHERS;
    clear_leftovers(self, sizes);
    return can_grow_to(self, sizes, error) &&
           use(self, &self->inputs, sizes.inputs, self->input_room, access, error) &&
           use(self, &self->outputs, sizes.outputs, self->output_room, MEMORY_WRITTEN_BY_OTHERS,
               error) &&
           use(self, &self->expected, sizes.expected, self->outputs.room, MEMORY_PRIVATE, error) &&
           (!sizes.trusted_outputs || use(self, &self->trusted_outputs, sizes.outputs,
                                          self->outputs.room, MEMORY_WRITTEN_BY_OTHERS, error));
}

bool tensors_open(tensor_set *self, instance *subject, bool with_trusted_outputs, errmsg *error)
{
    self->subject = subject;
    case_sizes sizes = {.inputs = lay_out(subject, ROLE_INPUT, self->input_offsets),
                        .outputs = lay_out(subject, ROLE_OUTPUT, self->offsets)};
    sizes.expected = subject->plugin ? sizes.outputs : 0;
    sizes.trusted_outputs = with_trusted_outputs ? sizes.outputs : 0;
    bool has_room =
        !self->inputs.start || (!self->is_on_card && sizes.inputs <= self->inputs.room &&
                                sizes.outputs <= self->outputs.room);
    if (!has_room || !use_areas(self, sizes, &(errmsg){0})) {
        /* What other cases have taken, or might, must not be what stops this one. */
        release_areas(self);
        self->input_room = self->output_room = 0;
        subject->is_drawn_ahead = false;
        if (!use_areas(self, sizes, error)) {
            release_areas(self);
            return false;
        }
    }
    for (int i = 0; i < subject->argument_count; i++) {
        instance_argument *tensor = &subject->arguments[i];
        if (tensor->spec->role == ROLE_INPUT || is_drawn_here(subject, i))
            tensor->data = tensor->drawn = self->inputs.start + self->input_offsets[i];
        if (tensor->spec->role == ROLE_INPUT)
            self->offsets[i] = self->input_offsets[i];
        else if (tensor->spec->role == ROLE_OUTPUT)
            tensor->data = self->expected.start + self->offsets[i];
    }
    return true;
}

void tensors_fill(tensor_set *self, size_t end)
{
    shared_memory_fill(&self->inputs, end);
    if (self->subject->plugin)
        shared_memory_fill(&self->expected, end);
    shared_memory_fill(&self->outputs, end);
}

void tensors_close(tensor_set *self)
{
    release_areas(self);
    *self = (tensor_set){0};
}

typedef struct {
    const instance_argument *tensor;
    char *data;
} output_to_reset;

static void reset_part(void *context, int64_t begin, int64_t end)
{
    const output_to_reset *output = context;
    const problem_argument *spec = output->tensor->spec;
    const dtype_info *type = dtype_of(spec->type);
    size_t offset = (size_t)begin * type->size, count = (size_t)(end - begin);
    if (instance_is_in_place(output->tensor))
        memcpy(output->data + offset, (char *)output->tensor->drawn + offset, count * type->size);
    else
        dtype_fill(spec->type, output->data + offset,
                   spec->arrives_zeroed ? 0 : type->unwritten_bits, count);
}

void tensors_reset_outputs(tensor_set *self, const shared_memory *outputs)
{
    /* The kernel can read this, so it comes from a key of its own. */
    random_key guard_key = random_subkey(&self->subject->key, "guard", self->subject->draws);
    random_bytes(&guard_key, 0, self->guard, sizeof self->guard);
    for (int i = 0; i < self->subject->argument_count; i++) {
        const instance_argument *tensor = &self->subject->arguments[i];
        if (tensor->spec->role != ROLE_OUTPUT)
            continue;
        output_to_reset output = {tensor, outputs->start + self->offsets[i]};
        parallel_for((int64_t)tensor->count, ELEMENTS_PER_TASK, reset_part, &output);
        memcpy(output.data - TENSORS_GUARD_BYTES, self->guard, TENSORS_GUARD_BYTES);
        memcpy(output.data + tensor->bytes, self->guard, TENSORS_GUARD_BYTES);
    }
}

void tensors_evict(const tensor_set *self, const shared_memory *outputs)
{
    evict_in_parallel(self->inputs.start, self->inputs.size);
    evict_in_parallel(outputs->start, outputs->size);
}

runner_case tensors_describe(const tensor_set *self)
{
    runner_case description;
    /* Padding too: it goes to the sandbox, and this stack has held keys. */
    sodium_memzero(&description, sizeof description);
    description.input_bytes = self->inputs.size;
    description.output_bytes = self->outputs.size;
    if (self->is_on_card)
        description.card_outputs_at = (self->inputs.size + 4095) / 4096 * 4096;
    random_key order_key = random_subkey(&self->subject->key, "order", 0);
    random_bytes(&order_key, 0, &description.order_seed, sizeof description.order_seed);
    description.has_writable_inputs = self->subject->has_writable_inputs;
    if (self->subject->call)
        snprintf(description.call, sizeof description.call, "%s", self->subject->call);
    description.argument_count = self->subject->argument_count;
    for (int i = 0; i < description.argument_count; i++) {
        const instance_argument *from = &self->subject->arguments[i];
        runner_argument *to = &description.arguments[i];
        snprintf(to->name, sizeof to->name, "%s", from->spec->name);
        to->type = from->spec->type;
        snprintf(to->torch_type, sizeof to->torch_type, "%s", dtype_of(to->type)->torch_name);
        if (from->spec->role != ROLE_SCALAR) {
            to->rank = from->spec->rank;
            memcpy(to->shape, from->shape, (size_t)to->rank * sizeof *to->shape);
            memcpy(to->strides, from->strides, (size_t)to->rank * sizeof *to->strides);
            to->bytes = from->bytes;
            to->region = from->spec->role == ROLE_INPUT ? REGION_INPUTS : REGION_OUTPUTS;
            to->integer = (int64_t)self->offsets[i];
        } else if (dtype_of(to->type)->is_float) {
            to->is_real = true;
            to->real = from->number;
        } else {
            to->integer = from->integer;
        }
    }
    return description;
}

int tensors_input_at(const tensor_set *self, uint64_t offset)
{
    for (int i = 0; i < self->subject->argument_count; i++) {
        const instance_argument *tensor = &self->subject->arguments[i];
        if (tensor->spec->role == ROLE_INPUT && offset - self->offsets[i] < tensor->bytes)
            return i;
    }
    return -1;
}
