/* Turns measured times into points. No I/O, no allocation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double kernel_us;
    double baseline_us;
    double bound_us;
} case_times;

/* The time below which the hardware cannot go: that of the arithmetic or of the memory traffic. */
double score_bound_us(double flops, double bytes, double peak_gflops, double peak_gb_per_s);

/* 50 at the baseline and 100 at the bound, then 10 more for each halving, up to 150.
 * Requires baseline_us > bound_us. */
double score_speed_of_light(case_times times);

/* Joins the points by lines that are straight in ln(time), and is flat beyond the ends.
 * Requires `times_us` to ascend. */
double score_log_curve(double kernel_us, const double *times_us, const double *scores,
                       size_t count);

/* So far under the bound that an organiser should look before it ranks. */
bool score_is_suspect(case_times times);

/* To two decimals, as scores are shown and ranked. */
double score_round(double score);
