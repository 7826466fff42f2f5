/* Fills an input from its distribution, on all cores. The result depends on the key alone. */
#pragma once

#include "problems/problem.h"
#include "problems/random.h"

/* Above this, drawing a whole input for every call would cost far more than the call. */
enum { DRAW_WHOLE_MAX_BYTES = 64 << 20, DRAW_ONE_ROW_IN = 64 };

/* No normal value is farther from its mean. */
#define DRAW_MAX_DEVIATIONS 4.33

typedef struct {
    dtype type;
    draw_kind kind;
    double parameters[2]; /* low and high, or mean and deviation */
    double at_least;
    void *data;
    size_t count;
} draw_target;

void draw_whole(const draw_target *input, const random_key *key);

/* Redraws one secret row in every run of DRAW_ONE_ROW_IN. A `row_length` of 0 lets it choose. */
void draw_some_rows(const draw_target *input, size_t row_length, const random_key *key);
