/* Fills an input from its distribution, on all cores. The result depends on the key alone. */
#pragma once

#include "problems/instance.h"

/* Above this, drawing a whole input for every call would cost far more than the call. */
enum { DRAW_WHOLE_MAX_BYTES = 64 << 20, DRAW_ONE_ROW_IN = 64 };

/* No normal value is farther from its mean. */
#define DRAW_MAX_DEVIATIONS 4.33

void draw_whole(const instance_argument *input, const random_key *key);

/* Redraws one secret row in every run of DRAW_ONE_ROW_IN. */
void draw_some_rows(const instance_argument *input, const random_key *key);
