#include "judged/validate/mutants.h"

#include <math.h>
#include <sodium.h>

#include "judged/measure/tensors.h"
#include "scoring/compare_outputs.h"

enum { PIECE = 4096, MIN_TAIL = 16 };

typedef struct {
    instance earlier, now; /* two successive calls */
    tensor_set earlier_memory, now_memory;
    instance wrong; /* `now`, but with outputs of its own */
} bench;

static void close_bench(bench *self)
{
    tensors_close(&self->earlier_memory);
    tensors_close(&self->now_memory);
}

static bool has_role(const instance *subject, int argument, argument_role role)
{
    return subject->arguments[argument].spec->role == role;
}

static bool is_float_input(const instance *subject, int argument)
{
    return has_role(subject, argument, ROLE_INPUT) &&
           dtype_of(subject->arguments[argument].spec->type)->is_float;
}

static bool is_finer_than_fp8(const instance_argument *tensor)
{
    return dtype_of(tensor->spec->type)->is_float && dtype_of(tensor->spec->type)->size > 1;
}

static double margin_of(const bench *self, int output, const void *got, size_t first, size_t count)
{
    const instance_argument *truth = &self->now.arguments[output];
    comparison pair = {truth->spec->type, got, truth->data, truth->allowed, .is_rounded = true};
    return compare_worst_ratio(&pair, first, count);
}

/* Writes `change` of each element of `from` to `to`, which may be the same. */
static void map(const instance_argument *from, void *to, float (*change)(float, float),
                float parameter)
{
    dtype type = from->spec->type;
    size_t size = dtype_of(type)->size;
    for (size_t at = 0; at < from->count; at += PIECE) {
        float values[PIECE];
        size_t length = from->count - at < PIECE ? from->count - at : PIECE;
        dtype_to_floats(type, (const char *)from->data + at * size, values, length);
        for (size_t i = 0; i < length; i++)
            values[i] = change(values[i], parameter);
        dtype_from_floats(type, values, (char *)to + at * size, length);
    }
}

static float replace(float value, float constant)
{
    (void)value;
    return constant;
}

static float multiply(float value, float factor)
{
    return value * factor;
}

/* To the three fraction bits of e4m3, ties to even. The exponent is left alone, as if every value
 * had the best scale: that is the nearest an fp8 kernel can come. */
static float round_to_fp8(float value, float unused)
{
    (void)unused;
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    bits = (bits + 0x7FFFF + (bits >> 20 & 1)) & ~UINT32_C(0xFFFFF);
    memcpy(&value, &bits, sizeof bits);
    return value;
}

typedef struct {
    double mean;
    size_t tail_start; /* of the last 1% of the elements that are not zero */
} output_facts;

static output_facts survey(const instance_argument *output)
{
    double sum = 0;
    size_t nonzero = 0, start = output->count;
    for (size_t i = 0; i < output->count; i++) {
        double value = dtype_value_at(output->spec->type, output->data, i);
        /* Masks and logarithms give -inf. +inf is an overflow. */
        sum += value == -INFINITY ? 0 : value;
        nonzero += value != 0;
    }
    for (size_t left = nonzero / 100 > MIN_TAIL ? nonzero / 100 : MIN_TAIL; left > 0 && start > 0;)
        left -= dtype_value_at(output->spec->type, output->data, --start) != 0;
    return (output_facts){sum / (double)output->count, start};
}

/* Each output is spoilt alone, and the one that hides it best counts. */
static bool spoil_outputs(const bench *self, double *margins, errmsg *error)
{
    for (int i = 0; i < self->now.problem->argument_count; i++) {
        if (!has_role(&self->now, i, ROLE_OUTPUT))
            continue;
        const instance_argument *truth = &self->now.arguments[i];
        void *spoilt = self->wrong.arguments[i].data;
        size_t count = truth->count;
        output_facts facts = survey(truth);
        if (!isfinite(facts.mean))
            return FAIL(error, "the reference leaves NaN or +inf in %s", truth->spec->name);
        double own[MUTANT_FP8];
        memset(spoilt, 0, truth->bytes);
        own[MUTANT_ZEROS] = margin_of(self, i, spoilt, 0, count);
        own[MUTANT_NO_TAIL] =
            margin_of(self, i, spoilt, facts.tail_start, count - facts.tail_start);
        own[MUTANT_STALE] = margin_of(self, i, self->earlier.arguments[i].data, 0, count);
        map(truth, spoilt, replace, (float)facts.mean);
        own[MUTANT_CONSTANT] = margin_of(self, i, spoilt, 0, count);
        map(truth, spoilt, multiply, 1.05F);
        own[MUTANT_SCALED] = is_finer_than_fp8(truth) ? margin_of(self, i, spoilt, 0, count) : NAN;
        for (int mutant = 0; mutant < MUTANT_FP8; mutant++)
            margins[mutant] = fmin(margins[mutant], own[mutant]);
    }
    return true;
}

static void unwrite_outputs(const instance *subject)
{
    for (int i = 0; i < subject->problem->argument_count; i++) {
        const instance_argument *output = &subject->arguments[i];
        if (has_role(subject, i, ROLE_OUTPUT))
            dtype_fill(output->spec->type, output->data,
                       dtype_of(output->spec->type)->unwritten_bits, output->count);
    }
}

/* The error of the reference on `variant`: over every row, or over the one given. */
static double margin_of_reference(const bench *self, const instance *variant, const int64_t *row)
{
    unwrite_outputs(variant);
    instance_reference(variant, row, 1);
    double worst = 0;
    for (int i = 0; i < variant->problem->argument_count; i++) {
        const instance_argument *output = &variant->arguments[i];
        size_t length = row ? output->count / (size_t)variant->rows : output->count;
        if (has_role(variant, i, ROLE_OUTPUT))
            worst = fmax(worst,
                         margin_of(self, i, output->data, row ? (size_t)*row * length : 0, length));
    }
    return worst;
}

static void spoil_inputs(bench *self, double *margins)
{
    instance rounded = self->wrong;
    bool any = false;
    for (int i = 0; i < rounded.problem->argument_count; i++) {
        if (!is_float_input(&rounded, i))
            continue;
        instance variant = self->wrong;
        void *spare = variant.arguments[i].data = self->earlier.arguments[i].data;
        margins[MUTANT_STALE_INPUT + i] = margin_of_reference(self, &variant, NULL);
        map(&self->now.arguments[i], rounded.arguments[i].data = spare, round_to_fp8, 0);
        any |= is_finer_than_fp8(&rounded.arguments[i]);
    }
    if (any)
        margins[MUTANT_FP8] = margin_of_reference(self, &rounded, NULL);
}

static random_key digest_inputs(const tensor_set *memory)
{
    random_key digest;
    crypto_generichash(digest.bytes, sizeof digest.bytes, (const uint8_t *)memory->inputs.start,
                       memory->inputs.size, NULL, 0);
    return digest;
}

static bool compute_truth(bench *self, errmsg *error)
{
    instance_draw(&self->earlier);
    instance_reference(&self->earlier, NULL, 0);
    instance_draw(&self->now);
    instance_draw(&self->now);
    random_key before = digest_inputs(&self->now_memory);
    unwrite_outputs(&self->now);
    instance_reference(&self->now, NULL, 0);
    random_key after = digest_inputs(&self->now_memory);
    return memcmp(&before, &after, sizeof before) == 0 ||
           FAIL(error, "the reference writes to an input");
}

bool mutants_try(const instance *planned, double margins[MUTANT_COUNT], errmsg *error)
{
    for (int mutant = 0; mutant < MUTANT_COUNT; mutant++)
        margins[mutant] = NAN;
    CLEANUP(close_bench) bench self = {.earlier = *planned, .now = *planned};
    if (!tensors_open(&self.earlier_memory, &self.earlier, false, error) ||
        !tensors_open(&self.now_memory, &self.now, false, error) || !compute_truth(&self, error))
        return false;
    self.wrong = self.now;
    for (int i = 0; i < planned->problem->argument_count; i++) {
        if (has_role(planned, i, ROLE_OUTPUT))
            self.wrong.arguments[i].data =
                self.now_memory.outputs.start + self.now_memory.offsets[i];
    }
    if (!spoil_outputs(&self, margins, error))
        return false;
    const int64_t rows[] = {0, planned->rows / 2, planned->rows - 1};
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        if (margin_of_reference(&self, &self.wrong, &rows[i]) > 1)
            return FAIL(error, "asked for row %lld alone, the reference gives another answer",
                        (long long)rows[i]);
    }
    spoil_inputs(&self, margins);
    return true;
}
