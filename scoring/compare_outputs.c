#include "scoring/compare_outputs.h"

#include <math.h>

#include "common/half.h"

enum { PIECE = 1024 };

typedef struct {
    size_t count;
    float got[PIECE];
    float expected[PIECE];
} piece;

static size_t piece_length(size_t at, size_t end)
{
    return end - at < PIECE ? end - at : PIECE;
}

static void widen(dtype type, const void *data, size_t first, size_t count, float *to)
{
    dtype_to_floats(type, (const char *)data + first * dtype_of(type)->size, to, count);
}

static void load(const comparison *self, size_t at, size_t end, piece *values)
{
    values->count = piece_length(at, end);
    widen(self->type, self->got, at, values->count, values->got);
    widen(self->type, self->expected, at, values->count, values->expected);
}

/* Whether a float holds every value of the type. */
static bool fits_float(dtype type)
{
    return dtype_of(type)->is_float && dtype_of(type)->size <= sizeof(float);
}

/* Half a step of the type, as a share of the power of two below a value. */
static float rounding_of(const comparison *self)
{
    const dtype_info *type = dtype_of(self->type);
    return self->is_rounded && type->size < sizeof(float) ? ldexpf(0.5F, -type->fraction_bits) : 0;
}

static inline float allowance(float got, float expected, float atol, float rtol, bool either,
                              float rounding)
{
    float relative = rtol * fabsf(expected);
    /* Steps are shorter below a power of two, so the smaller value gives their length. */
    union {
        float value;
        uint32_t bits;
    } power = {fabsf(got) < fabsf(expected) ? got : expected};
    power.bits &= 0x7F800000;
    return (either ? (relative > atol ? relative : atol) : atol + relative) +
           rounding * power.value;
}

/* Marks each element that fails, and counts them. */
VECTORISED static size_t mark_floats(const piece *restrict values, tolerance allowed,
                                     float rounding, uint32_t *restrict failed)
{
    float atol = (float)allowed.atol, rtol = (float)allowed.rtol;
    uint32_t total = 0;
    for (size_t i = 0; i < values->count; i++) {
        float got = values->got[i], expected = values->expected[i];
        float error = fabsf(got - expected);
        float most = allowance(got, expected, atol, rtol, allowed.either, rounding);
        /* Against an infinity the allowance is infinite too, so the error must be finite. */
        failed[i] = !((got == expected) | ((error <= most) & (error < INFINITY)));
        total += failed[i];
    }
    return total;
}

/* This and the next are for any type, one element at a time. */
static double error_at(const comparison *self, size_t index)
{
    if (!dtype_of(self->type)->is_float)
        return fabs((double)(dtype_integer_at(self->type, self->got, index) -
                             dtype_integer_at(self->type, self->expected, index)));
    double got = dtype_value_at(self->type, self->got, index);
    double expected = dtype_value_at(self->type, self->expected, index);
    return got == expected ? 0 : fabs(got - expected);
}

static double ratio_at(const comparison *self, size_t index)
{
    double error = error_at(self, index);
    if (error == 0)
        return 0;
    double relative = self->allowed.rtol * fabs(dtype_value_at(self->type, self->expected, index));
    double ratio = error / (self->allowed.either ? fmax(self->allowed.atol, relative)
                                                 : self->allowed.atol + relative);
    return isnan(ratio) ? INFINITY : ratio;
}

static size_t mark(const comparison *self, size_t at, size_t end, piece *values, uint32_t *failed)
{
    if (fits_float(self->type)) {
        load(self, at, end, values);
        return mark_floats(values, self->allowed, rounding_of(self), failed);
    }
    size_t total = 0;
    values->count = piece_length(at, end);
    for (size_t i = 0; i < values->count; i++)
        total += failed[i] = ratio_at(self, at + i) > 1;
    return total;
}

size_t compare_count_failures(const comparison *self, size_t first, size_t count)
{
    piece values;
    uint32_t failed[PIECE];
    size_t total = 0;
    for (size_t at = first; at < first + count; at += PIECE)
        total += mark(self, at, first + count, &values, failed);
    return total;
}

VECTORISED size_t compare_count_suspects(const comparison *self, size_t first, size_t count)
{
    const dtype_info *type = dtype_of(self->type);
    size_t total = 0;
    if (!type->is_float) {
        for (size_t i = first; i < first + count; i++)
            total += dtype_bits_at(self->type, self->got, i) == type->unwritten_bits;
        return total;
    }
    float got[PIECE];
    for (size_t at = first; at < first + count; at += PIECE) {
        size_t length = piece_length(at, first + count);
        widen(self->type, self->got, at, length, got);
        uint32_t nans = 0;
        for (size_t i = 0; i < length; i++)
            nans += isnan(got[i]) != 0;
        total += nans;
    }
    return total;
}

double compare_worst_ratio(const comparison *self, size_t first, size_t count)
{
    if (!fits_float(self->type)) {
        double worst = 0;
        for (size_t i = first; i < first + count; i++)
            worst = fmax(worst, ratio_at(self, i));
        return worst;
    }
    piece values;
    float worst = 0, rounding = rounding_of(self);
    for (size_t at = first; at < first + count; at += PIECE) {
        load(self, at, first + count, &values);
        for (size_t i = 0; i < values.count; i++) {
            if (values.got[i] == values.expected[i])
                continue;
            float ratio = fabsf(values.got[i] - values.expected[i]) /
                          allowance(values.got[i], values.expected[i], (float)self->allowed.atol,
                                    (float)self->allowed.rtol, self->allowed.either, rounding);
            if (isnan(ratio))
                return INFINITY;
            worst = ratio > worst ? ratio : worst;
        }
    }
    return worst;
}

static void add_failure(const comparison *self, size_t index, mismatch *found)
{
    double got = dtype_value_at(self->type, self->got, index), error = error_at(self, index);
    double expected = dtype_value_at(self->type, self->expected, index);
    if (isfinite(error))
        found->max_abs_error = fmax(found->max_abs_error, error);
    if (isfinite(error / expected))
        found->max_rel_error = fmax(found->max_rel_error, error / fabs(expected));
    size_t column = index % found->columns;
    if (found->failed++ == 0) {
        found->first = index;
        found->first_column = found->last_column = column;
        found->scale = got / expected;
    }
    found->last = index;
    found->first_column = column < found->first_column ? column : found->first_column;
    found->last_column = column > found->last_column ? column : found->last_column;
    if (dtype_bits_at(self->type, self->got, index) == dtype_of(self->type)->unwritten_bits)
        found->unwritten++;
    else if (isnan(got))
        found->nans++;
    else if (got == 0)
        found->zeros++;
    else if (fabs(got / (expected * found->scale) - 1) < fmin(0.01, fabs(found->scale - 1) / 4))
        found->scaled++;
}

size_t compare_locate(const comparison *self, size_t first, size_t count, mismatch *found)
{
    piece values;
    uint32_t failed[PIECE];
    size_t before = found->failed;
    for (size_t at = first; at < first + count; at += PIECE) {
        if (mark(self, at, first + count, &values, failed) == 0)
            continue;
        for (size_t i = 0; i < values.count; i++) {
            if (failed[i])
                add_failure(self, at + i, found);
        }
    }
    found->checked += count;
    return found->failed - before;
}
