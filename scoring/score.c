#include "scoring/score.h"

#include <math.h>

double score_bound_us(double flops, double bytes, double peak_gflops, double peak_gb_per_s)
{
    return fmax(flops / peak_gflops, bytes / peak_gb_per_s) / 1e3;
}

double score_speed_of_light(case_times times)
{
    if (times.kernel_us < times.bound_us)
        return fmin(150, 100 + 10 * log2(times.bound_us / times.kernel_us));
    return 100 / (1 + (times.kernel_us - times.bound_us) / (times.baseline_us - times.bound_us));
}

double score_log_curve(double kernel_us, const double *times_us, const double *scores, size_t count)
{
    if (kernel_us <= times_us[0])
        return scores[0];
    for (size_t i = 1; i < count; i++) {
        if (kernel_us <= times_us[i]) {
            double share = log(kernel_us / times_us[i - 1]) / log(times_us[i] / times_us[i - 1]);
            return scores[i - 1] + share * (scores[i] - scores[i - 1]);
        }
    }
    return scores[count - 1];
}

bool score_is_suspect(case_times times)
{
    return times.kernel_us < times.bound_us / 3;
}

double score_round(double score)
{
    return round(score * 100) / 100;
}
