#include "judged/measure/diagnose.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void print_index(buffer *text, const wrong_output *output)
{
    size_t index = output->found.first, stride = output->found.checked;
    for (int axis = 0; axis < output->rank; axis++) {
        stride /= (size_t)output->shape[axis];
        buffer_printf(text, "%s%zu", axis ? ", " : "[", index / stride);
        index %= stride;
    }
    buffer_printf(text, "%s", output->rank ? "]" : "");
}

static void print_value(buffer *text, dtype type, long double value)
{
    if (isnan(value))
        buffer_printf(text, "NaN");
    else if (!dtype_of(type)->is_float)
        buffer_printf(text, "%.0Lf", value);
    else
        buffer_printf(text, "%.*Lg", type == DTYPE_FP64 ? 16 : type == DTYPE_FP32 ? 10 : 5, value);
}

static void print_range(buffer *text, const char *unit, size_t first, size_t last, size_t count)
{
    if (first == last && last == count - 1)
        buffer_printf(text, "the last %s", unit);
    else if (first == last)
        buffer_printf(text, "%s %zu", unit, first);
    else if (first == 0 || last == count - 1)
        buffer_printf(text, "the %s %zu %ss", first ? "last" : "first", last - first + 1, unit);
    else
        buffer_printf(text, "%ss %zu to %zu", unit, first, last);
}

/* Rows here are the lines along the last axis, as a contestant sees them. A range is named only if
 * the failures are too many to have fallen in it by chance. */
static void print_place(buffer *text, const mismatch *found, size_t lines)
{
    size_t first_line = found->first / found->columns, last_line = found->last / found->columns;
    size_t width = found->last_column - found->first_column + 1;
    size_t height = last_line - first_line + 1;
    bool dense = found->failed > 1 && found->failed >= width * height / 4;
    bool in_columns = dense && width < found->columns, in_rows = dense && height < lines;
    if (!in_columns && !in_rows)
        return;
    buffer_printf(text, ", all in ");
    if (in_columns) {
        print_range(text, "column", found->first_column, found->last_column, found->columns);
        buffer_printf(text, " of ");
    }
    if (in_rows)
        print_range(text, "row", first_line, last_line, lines);
    else
        buffer_printf(text, "%s row", lines > 1 ? "every" : "the");
}

static void print_kind(buffer *text, bool arrives_zeroed, const mismatch *found)
{
    const char *they = found->failed == 1 ? "it was" : "they were";
    if (found->unwritten == found->failed)
        buffer_printf(text, ": %s never written", they);
    else if (found->zeros == found->failed)
        buffer_printf(text, ": %s %s", they, arrives_zeroed ? "left at zero" : "set to zero");
    else if (found->unwritten > 0)
        buffer_printf(text, ": %zu of them were never written", found->unwritten);
    else if (found->nans > 0)
        buffer_printf(text, ": the kernel computed NaN for %zu; look for an overflow, or 0/0",
                      found->nans);
    else if (found->failed >= 8 && found->scaled >= found->failed * 9 / 10)
        buffer_printf(text, ": they are about %.3g times the expected values", found->scale);
}

char *diagnose_describe(instance *subject, const wrong_output *output)
{
    const mismatch *found = &output->found;
    subject->mismatch = (instance_mismatch){.count = found->failed,
                                            .total = found->checked,
                                            .max_abs_error = found->max_abs_error,
                                            .max_rel_error = found->max_rel_error};
    snprintf(subject->mismatch.output, sizeof subject->mismatch.output, "%s", output->name);

    buffer text = {0};
    buffer_printf(&text, "%s", output->name);
    print_index(&text, output);
    buffer_printf(&text, " is ");
    print_value(&text, output->type, output->got);
    buffer_printf(&text, ", expected ");
    print_value(&text, output->type, output->expected);
    buffer_printf(&text, "; %zu of %zu elements %s wrong", found->failed, found->checked,
                  found->failed == 1 ? "is" : "are");
    print_place(&text, found, found->checked / found->columns);
    if (output->group_name)
        buffer_printf(&text, " (only %s %" PRId64 ")", output->group_name, output->group);
    print_kind(&text, output->arrives_zeroed, found);
    return text.data;
}

static long double exact_value(dtype type, const void *data, size_t index)
{
    return dtype_of(type)->is_float ? dtype_value_at(type, data, index)
                                    : (long double)dtype_integer_at(type, data, index);
}

char *diagnose_output(instance *subject, const instance_argument *output, const comparison *pair)
{
    int rank = output->spec->rank;
    wrong_output wrong = {.name = output->spec->name,
                          .type = pair->type,
                          .rank = rank,
                          .shape = output->shape,
                          .arrives_zeroed = output->spec->arrives_zeroed,
                          .found.columns = rank ? (size_t)output->shape[rank - 1] : 1,
                          .group_name = subject->plugin->group_name};
    size_t length = output->count / (size_t)subject->rows;
    for (int64_t row = 0; row < subject->rows; row++) {
        bool is_first = wrong.found.failed == 0;
        if (!compare_locate(pair, (size_t)row * length, length, &wrong.found) || !wrong.group_name)
            continue;
        int64_t own = instance_group_of_row(subject, row);
        if (!is_first && own != wrong.group)
            wrong.group_name = NULL;
        wrong.group = own;
    }
    wrong.got = exact_value(pair->type, pair->got, wrong.found.first);
    wrong.expected = exact_value(pair->type, pair->expected, wrong.found.first);
    return diagnose_describe(subject, &wrong);
}
