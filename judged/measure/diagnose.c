#include "judged/measure/diagnose.h"

#include <inttypes.h>
#include <math.h>

static void print_index(buffer *text, const instance_argument *output, size_t index)
{
    size_t stride = output->count;
    for (int axis = 0; axis < output->spec->rank; axis++) {
        stride /= (size_t)output->shape[axis];
        buffer_printf(text, "%s%zu", axis ? ", " : "[", index / stride);
        index %= stride;
    }
    buffer_printf(text, "]");
}

static void print_value(buffer *text, dtype type, const void *data, size_t index)
{
    double value = dtype_value_at(type, data, index);
    if (isnan(value))
        buffer_printf(text, "NaN");
    else if (type == DTYPE_INT64)
        buffer_printf(text, "%" PRId64, ((const int64_t *)data)[index]);
    else
        buffer_printf(text, "%.*g", dtype_of(type)->size == 2 ? 5 : 10, value);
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

static void print_kind(buffer *text, const problem_argument *spec, const mismatch *found)
{
    const char *they = found->failed == 1 ? "it was" : "they were";
    if (found->unwritten == found->failed)
        buffer_printf(text, ": %s never written", they);
    else if (found->zeros == found->failed)
        buffer_printf(text, ": %s %s", they, spec->arrives_zeroed ? "left at zero" : "set to zero");
    else if (found->unwritten > 0)
        buffer_printf(text, ": %zu of them were never written", found->unwritten);
    else if (found->nans > 0)
        buffer_printf(text, ": the kernel computed NaN for %zu; look for an overflow, or 0/0",
                      found->nans);
    else if (found->failed >= 8 && found->scaled >= found->failed * 9 / 10)
        buffer_printf(text, ": they are about %.3g times the expected values", found->scale);
}

char *diagnose_output(const instance *subject, const instance_argument *output,
                      const comparison *pair)
{
    mismatch found = {.columns = (size_t)output->shape[output->spec->rank - 1]};
    size_t length = output->count / (size_t)subject->rows;
    bool one_group = subject->plugin->group_of_row;
    int64_t group = 0;
    for (int64_t row = 0; row < subject->rows; row++) {
        bool is_first = found.failed == 0;
        if (compare_locate(pair, (size_t)row * length, length, &found) == 0 || !one_group)
            continue;
        int64_t own = instance_group_of_row(subject, row);
        one_group = is_first || own == group;
        group = own;
    }

    buffer text = {0};
    buffer_printf(&text, "%s", output->spec->name);
    print_index(&text, output, found.first);
    buffer_printf(&text, " is ");
    print_value(&text, pair->type, pair->got, found.first);
    buffer_printf(&text, ", expected ");
    print_value(&text, pair->type, pair->expected, found.first);
    buffer_printf(&text, "; %zu of %zu elements %s wrong", found.failed, found.checked,
                  found.failed == 1 ? "is" : "are");
    print_place(&text, &found, output->count / found.columns);
    if (one_group)
        buffer_printf(&text, " (only %s %" PRId64 ")", subject->plugin->group_name, group);
    print_kind(&text, output->spec, &found);
    return text.data;
}
