#include "scoring/compare.h"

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

static inline float allowance(float expected, float atol, float rtol, bool either)
{
    float relative = rtol * fabsf(expected);
    return either ? (relative > atol ? relative : atol) : atol + relative;
}

/* Marks each element that fails, and counts them. */
VECTORISED static size_t mark_floats(const piece *restrict values, tolerance allowed,
                                     uint32_t *restrict failed)
{
    float atol = (float)allowed.atol, rtol = (float)allowed.rtol;
    uint32_t total = 0;
    for (size_t i = 0; i < values->count; i++) {
        float got = values->got[i], expected = values->expected[i];
        float error = fabsf(got - expected);
        /* Against an infinity the allowance is infinite too, so the error must be finite. */
        failed[i] =
            !((got == expected) |
              ((error <= allowance(expected, atol, rtol, allowed.either)) & (error < INFINITY)));
        total += failed[i];
    }
    return total;
}

static size_t mark(const comparison *self, size_t at, size_t end, piece *values, uint32_t *failed)
{
    load(self, at, end, values);
    if (dtype_of(self->type)->is_float)
        return mark_floats(values, self->allowed, failed);
    size_t total = 0;
    for (size_t i = 0; i < values->count; i++) {
        failed[i] = dtype_bits_at(self->type, self->got, at + i) !=
                    dtype_bits_at(self->type, self->expected, at + i);
        total += failed[i];
    }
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

VECTORISED size_t compare_count_nans(const comparison *self, size_t first, size_t count)
{
    float got[PIECE];
    size_t total = 0;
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
    if (!dtype_of(self->type)->is_float)
        return compare_count_failures(self, first, count) ? INFINITY : 0;
    piece values;
    float worst = 0;
    for (size_t at = first; at < first + count; at += PIECE) {
        load(self, at, first + count, &values);
        for (size_t i = 0; i < values.count; i++) {
            if (values.got[i] == values.expected[i])
                continue;
            float ratio = fabsf(values.got[i] - values.expected[i]) /
                          allowance(values.expected[i], (float)self->allowed.atol,
                                    (float)self->allowed.rtol, self->allowed.either);
            if (isnan(ratio))
                return INFINITY;
            worst = ratio > worst ? ratio : worst;
        }
    }
    return worst;
}

static void add_failure(const comparison *self, size_t index, float got, float expected,
                        mismatch *found)
{
    size_t column = index % found->columns;
    if (found->failed++ == 0) {
        found->first = index;
        found->first_column = found->last_column = column;
        found->scale = (double)got / expected;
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
                add_failure(self, at + i, values.got[i], values.expected[i], found);
        }
    }
    found->checked += count;
    return found->failed - before;
}
