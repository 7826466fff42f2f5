/* Whether an output is right, and how it is wrong. No I/O, no allocation. */
#pragma once

#include "common/dtype.h"

typedef struct {
    dtype type;
    const void *got;
    const void *expected;
    tolerance allowed;
    /* The reference computed in a wider type, so its own result lies up to half a step from the
     * expected element. The error is then measured from the nearest such result. */
    bool is_rounded;
} comparison;

/* Of `count` elements from index `first`, how many fail. NaN never passes, and an infinity needs
 * the same infinity. */
size_t compare_count_failures(const comparison *self, size_t first, size_t count);

/* How many of the same elements are NaN or, among integers, hold the bits of an unwritten one. It
 * does not read `expected`. */
size_t compare_count_suspects(const comparison *self, size_t first, size_t count);

/* The largest error among them as a multiple of what is allowed: above 1 fails. */
double compare_worst_ratio(const comparison *self, size_t first, size_t count);

/* Where the failures of an output lie, seen as lines of `columns` elements. Starts as {0} but for
 * `columns`. */
typedef struct {
    size_t columns;
    size_t checked, failed;
    size_t first, last;               /* indices of failed elements */
    size_t first_column, last_column; /* the range that holds them all */
    size_t unwritten, nans, zeros;    /* among them; the unwritten are not counted as NaN */
    size_t scaled;                    /* how many are `scale` times the expected value */
    double scale;
    double max_abs_error, max_rel_error; /* among them, of those that are finite */
} mismatch;

/* Adds those elements to `found`, and returns how many of them failed. Ranges must ascend. */
size_t compare_locate(const comparison *self, size_t first, size_t count, mismatch *found);
