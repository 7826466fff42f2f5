/* Element types, and how near a result must be. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { DTYPE_FP16, DTYPE_BF16, DTYPE_FP32, DTYPE_INT32, DTYPE_INT64 } dtype;

/* In the order of the enum. */
#define DTYPE_NAMES "fp16 bf16 fp32 int32 int64"

typedef struct {
    const char *name;
    const char *c_name;
    size_t size;
    bool is_float;
    /* What an output holds until the kernel writes it. For a float this is a NaN that no
     * arithmetic makes, so "never written" can be told from "computed NaN". */
    uint64_t unwritten_bits;
} dtype_info;

const dtype_info *dtype_of(dtype type);

void dtype_to_floats(dtype type, const void *from, float *to, size_t count);
void dtype_from_floats(dtype type, const float *from, void *to, size_t count);

/* One element's bits, zero-extended, and its value. */
uint64_t dtype_bits_at(dtype type, const void *data, size_t index);
double dtype_value_at(dtype type, const void *data, size_t index);

void dtype_fill(dtype type, void *data, uint64_t bits, size_t count);

typedef struct {
    double atol;
    double rtol;
    bool either; /* allow max(atol, rtol·|expected|), not their sum */
} tolerance;
