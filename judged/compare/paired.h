/* From calls of two kernels on the same inputs to the ratio of their times. No I/O. */
#pragma once

#include "judged/device/kind.h"
#include "judged/measure/summary.h"

typedef struct {
    call_reading sides[2], floor;
} paired_round;

/* The logarithm of the second side's time over the first's, and each side's time. Side 0 went first
 * in the even rounds and side 1 in the odd ones, of which there are as many. */
double paired_log_ratio(clock_kind clock, const paired_round *rounds, int count, double time_us[2]);
