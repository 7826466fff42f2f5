#include "scoring/statistics.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *a, const void *b)
{
    double left = *(const double *)a, right = *(const double *)b;
    return (left > right) - (left < right);
}

/* The count of samples under the true quantile is binomial. Gives the most that can be dropped from
 * the low end while the chance of the quantile being among them stays within 2.5%. */
static size_t droppable(size_t count, double quantile)
{
    double n = (double)count, log_chance = n * log(1 - quantile), tail = exp(log_chance);
    size_t dropped = 0;
    for (;; dropped++) {
        log_chance +=
            log((n - (double)dropped) / ((double)dropped + 1) * quantile / (1 - quantile));
        tail += exp(log_chance);
        if (tail > 0.025)
            return dropped;
    }
}

/* The 97.5th percentile of Student's t, by its expansion around the normal's: within 0.1% from nine
 * degrees of freedom up. */
static double student(double freedom)
{
    const double z = 1.959964;
    return z + (pow(z, 3) + z) / (4 * freedom) +
           (5 * pow(z, 5) + 16 * pow(z, 3) + 3 * z) / (96 * freedom * freedom) +
           (3 * pow(z, 7) + 19 * pow(z, 5) + 17 * pow(z, 3) - 15 * z) / (384 * pow(freedom, 3));
}

static double mean_margin(const double *samples, size_t count, double mean)
{
    double squares = 0, n = (double)count;
    for (size_t i = 0; i < count; i++)
        squares += (samples[i] - mean) * (samples[i] - mean);
    return count > 1 ? student(n - 1) * sqrt(squares / (n - 1) / n) : 0;
}

sample_summary statistics_summarise(double *samples, size_t count)
{
    qsort(samples, count, sizeof *samples, ascending);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += samples[i];
    size_t dropped = droppable(count, 0.5), low = (count > 1) + count / 100;
    double low_quantile = ((double)low + 0.5) / (double)count;
    double mean = sum / (double)count, margin = mean_margin(samples, count, mean);
    return (sample_summary){
        .least = samples[0],
        .mean = mean,
        .mean_interval = {mean - margin, mean + margin},
        .median = (samples[(count - 1) / 2] + samples[count / 2]) / 2,
        .median_interval = {samples[dropped], samples[count - 1 - dropped]},
        .decile = samples[count / 10],
        .low = samples[low],
        .low_interval = {samples[droppable(count, low_quantile)],
                         samples[count - 1 - droppable(count, 1 - low_quantile)]},
    };
}

double statistics_floor(double *samples, size_t count, bool *disturbed)
{
    sample_summary summary = statistics_summarise(samples, count);
    double most = fmin(3 * summary.least, 100);
    *disturbed = summary.decile > most;
    return fmin(summary.low, most);
}
