/* What a run of timed calls says. No I/O, no allocation. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    double least;
    double mean;
    double mean_interval[2]; /* 95%, by Student's t */
    double median;
    /* Holds the true median at least 95% of the time, whatever the distribution, given six samples
     * or more. */
    double median_interval[2];
    double decile; /* the lower one: a tenth of the samples are below it */
    /* The first percentile of all but the least: the third of 100 samples, and the second of fewer.
     * Its interval is as the median's, but cannot reach below the least sample. */
    double low, low_interval[2];
} sample_summary;

/* Sorts the samples. Requires at least one. */
sample_summary statistics_summarise(double *samples, size_t count);

/* What to take off each time, given the empty kernel's: their `low`, but no more than three times
 * their least or 100 µs, since load that delays the empty kernel must not shorten a real one. Sets
 * `*disturbed` if nine in ten are over that limit. Sorts the samples. */
double statistics_floor(double *samples, size_t count, bool *disturbed);
