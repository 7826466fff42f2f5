/* Element types, and how near a result must be. A type is one row of the table in dtype.c. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The index of a row. Only those that code refers to have a name here. */
typedef enum {
    DTYPE_FP16,
    DTYPE_BF16,
    DTYPE_FP32,
    DTYPE_INT32,
    DTYPE_INT64,
    DTYPE_FP64,
    DTYPE_BOOL,
} dtype;

typedef struct {
    const char *name;
    const char *torch_name;
    const char *c_name;                  /* in a signature */
    const char *cuda_name, *cuda_header; /* NULL where `c_name` will do */
    size_t size;
    /* What an output holds until the kernel writes it. For a float this is a NaN, where possible
     * one that no arithmetic makes, so "never written" can be told from "computed NaN". */
    uint64_t unwritten_bits;
    double lowest, highest; /* finite */

    bool is_float;
    bool has_infinity;
    bool is_packed; /* an element is a byte that PyTorch cannot convert, compared as it is */
    int fraction_bits, exponent_bias;
    double default_rtol;
} dtype_info;

size_t dtype_count(void);
const dtype_info *dtype_of(dtype type);

/* Space-separated, in the order of the rows. The caller frees it. */
char *dtype_names(void);

void dtype_to_floats(dtype type, const void *from, float *to, size_t count);

/* Floats round to nearest, ties to even; those of one byte saturate. */
void dtype_from_floats(dtype type, const float *from, void *to, size_t count);

/* One element's bits, zero-extended, and its value. */
uint64_t dtype_bits_at(dtype type, const void *data, size_t index);
double dtype_value_at(dtype type, const void *data, size_t index);

/* Exact, for a type that is no float. */
__int128 dtype_integer_at(dtype type, const void *data, size_t index);

void dtype_fill(dtype type, void *data, uint64_t bits, size_t count);

typedef struct {
    double atol; /* for integers, in steps */
    double rtol;
    bool either; /* allow max(atol, rtol·|expected|), not their sum */
} tolerance;
