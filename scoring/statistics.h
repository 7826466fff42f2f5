/* What a run of timed calls says. No I/O, no allocation. */
#pragma once

#include <stddef.h>

typedef struct {
    double mean;
    double median;
    /* Holds the true median at least 95% of the time, whatever the distribution, given six samples
     * or more. */
    double median_interval[2];
} sample_summary;

/* Sorts the samples. Requires at least one. */
sample_summary statistics_summarise(double *samples, size_t count);
