#include "tests/unit/unit.h"

#include "scoring/retiming.h"
#include "scoring/score.h"
#include "scoring/statistics.h"

static double speed_of_light(double kernel, double baseline, double bound)
{
    return score_speed_of_light((case_times){kernel, baseline, bound});
}

TEST(published_results_get_their_scores)
{
    static const double table[][4] = {
        {9.502, 11.25, 0, 54.21}, {9.91, 11.25, 0, 53.17}, {0.564, 0.120, 0.037287, 13.57},
        {0.5, 4, 1, 110},         {0.01, 4, 1, 150},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assert_near(score_round(speed_of_light(table[i][0], table[i][1], table[i][2])), table[i][3],
                    1e-9);
}

TEST(the_baseline_gets_50_the_bound_100_and_faster_never_less)
{
    kj_random stream = seeded(1);
    for (int i = 0; i < 10000; i++) {
        double bound = exp(between(&stream, -3, 12));
        double baseline = bound * between(&stream, 1.001, 100);
        double kernel = bound * exp(between(&stream, -6, 9));
        double score = speed_of_light(kernel, baseline, bound);
        assert_near(speed_of_light(baseline, baseline, bound), 50, 1e-9);
        assert_near(speed_of_light(bound, baseline, bound), 100, 1e-9);
        assert_true(score > 0 && score <= 150);
        assert_true(speed_of_light(kernel * between(&stream, 0.5, 1), baseline, bound) >= score);
        assert_near(speed_of_light(7 * kernel, 7 * baseline, 7 * bound), score, 1e-6);
    }
}

TEST(the_log_curve_joins_its_points_and_is_flat_beyond_them)
{
    const double times[] = {3.5, 4.5, 15}, scores[] = {120, 100, 0};
    static const double table[][2] = {{8, 52.21}, {15, 0},    {1e6, 0},
                                      {4.5, 100}, {3.5, 120}, {0.01, 120}};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assert_near(score_round(score_log_curve(table[i][0], times, scores, 3)), table[i][1], 1e-9);
    assert_near(score_log_curve(sqrt(3.5 * 4.5), times, scores, 3), 110, 1e-9);
}

TEST(the_bound_is_the_slower_of_arithmetic_and_memory)
{
    assert_near(score_bound_us(2e9, 1e6, 100, 10), 20000, 1e-6);
    assert_near(score_bound_us(2e6, 1e6, 100, 10), 100, 1e-9);
}

TEST(a_time_under_a_third_of_the_bound_is_suspect)
{
    assert_true(score_is_suspect((case_times){0.99, 10, 3}));
    assert_false(score_is_suspect((case_times){1.01, 10, 3}));
}

TEST(the_interval_has_the_ranks_of_the_binomial_table)
{
    static const struct {
        size_t count;
        double low, high;
    } table[] = {{1, 1, 1},    {10, 2, 9},    {20, 6, 15},
                 {50, 18, 33}, {100, 40, 61}, {10000, 4902, 5099}};
    static double samples[10000];
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        size_t count = table[i].count;
        for (size_t j = 0; j < count; j++)
            samples[j] = (double)(count - j);
        sample_summary summary = statistics_summarise(samples, count);
        assert_near(summary.median, (double)(count + 1) / 2, 0);
        assert_near(summary.mean, (double)(count + 1) / 2, 1e-9);
        assert_near(summary.median_interval[0], table[i].low, 0);
        assert_near(summary.median_interval[1], table[i].high, 0);
    }
}

TEST(the_interval_covers_the_median_of_a_skewed_distribution_95_times_in_100)
{
    kj_random stream = seeded(2);
    int covered = 0;
    for (int run = 0; run < 4000; run++) {
        double samples[100];
        size_t count = 10 + (size_t)random_below(&stream, 91);
        for (size_t i = 0; i < count; i++)
            samples[i] = 1 / (1 - between(&stream, 0, 1)); /* Pareto, with median 2 */
        sample_summary summary = statistics_summarise(samples, count);
        covered += summary.median_interval[0] <= 2 && 2 <= summary.median_interval[1];
    }
    assert_in_range(covered, 3800, 3940);
}

TEST(a_low_time_ignores_the_slow_calls_and_the_very_quickest)
{
    double samples[100];
    for (int i = 0; i < 100; i++)
        samples[i] = i < 20 ? 1 + i : 1000;
    sample_summary summary = statistics_summarise(samples, 100);
    assert_near(summary.decile, 11, 0);
    assert_near(summary.low, 3, 0);
    /* Of 100 samples, 7 or more are under the 2.5% point 1.3% of the time, and 6 or more 4.0%. */
    assert_near(summary.low_interval[0], 1, 0);
    assert_near(summary.low_interval[1], 7, 0);
    for (size_t count = 1; count < 100; count++) {
        summary = statistics_summarise(samples, count);
        assert_near(summary.low, count > 1 ? 2 : 1, 0);
        assert_true(summary.low_interval[0] <= summary.low);
        assert_true(summary.low <= summary.low_interval[1]);
    }
}

/* How many of the series it takes to converge, or 0. */
static int series_to_converge(const double *times_us, int count)
{
    retiming so_far = {0};
    while (so_far.count < count && !retiming_has_converged(&so_far))
        retiming_add(&so_far, times_us[so_far.count]);
    return retiming_has_converged(&so_far) ? so_far.count : 0;
}

TEST(series_converge_when_five_in_a_row_agree_with_the_quickest)
{
    assert_int_equal(series_to_converge((double[]){100, 101, 99.5, 101, 100, 100}, 6), 5);
    assert_int_equal(series_to_converge((double[]){90, 90, 90, 90, 80, 80, 80, 80, 80}, 9), 9);
    assert_int_equal(series_to_converge((double[]){80, 90, 90, 90, 90, 90, 90}, 7), 0);
    assert_int_equal(series_to_converge((double[]){80, 80, 80, 80, 83, 80, 80, 80, 80}, 9), 0);
    assert_int_equal(series_to_converge((double[]){100, 98.1, 96.3, 94.5, 92.7}, 5), 0);
    /* The clock's own noise is a large share of so short a time. */
    assert_int_equal(series_to_converge((double[]){2, 2.4, 2.1, 2.3, 2}, 5), 5);
}

TEST(a_steady_series_has_close_calls_and_is_about_as_quick_as_any)
{
    sample_summary close = {.least = 100, .decile = 104}, scattered = {.least = 100, .decile = 110};
    retiming so_far = {0};
    assert_true(retiming_add(&so_far, 102));
    assert_true(retiming_is_steady(&so_far, &close));
    assert_false(retiming_is_steady(&so_far, &scattered));
    assert_true(retiming_add(&so_far, 90));
    assert_false(retiming_add(&so_far, 102));
    assert_false(retiming_is_steady(&so_far, &close));
}

TEST(load_on_the_empty_kernel_cannot_raise_the_floor_far)
{
    bool disturbed;
    assert_near(statistics_floor((double[]){2100, 7, 2000, 8, 3000}, 5, &disturbed), 8, 0);
    assert_false(disturbed);
    double all_but_one[] = {7, 900, 900, 900, 900, 900, 900, 900, 900, 900};
    assert_near(statistics_floor(all_but_one, 10, &disturbed), 21, 0);
    assert_true(disturbed);
    assert_near(statistics_floor((double[]){2100, 2000, 3000}, 3, &disturbed), 100, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(published_results_get_their_scores),
        cmocka_unit_test(the_baseline_gets_50_the_bound_100_and_faster_never_less),
        cmocka_unit_test(the_log_curve_joins_its_points_and_is_flat_beyond_them),
        cmocka_unit_test(the_bound_is_the_slower_of_arithmetic_and_memory),
        cmocka_unit_test(a_time_under_a_third_of_the_bound_is_suspect),
        cmocka_unit_test(the_interval_has_the_ranks_of_the_binomial_table),
        cmocka_unit_test(the_interval_covers_the_median_of_a_skewed_distribution_95_times_in_100),
        cmocka_unit_test(a_low_time_ignores_the_slow_calls_and_the_very_quickest),
        cmocka_unit_test(series_converge_when_five_in_a_row_agree_with_the_quickest),
        cmocka_unit_test(a_steady_series_has_close_calls_and_is_about_as_quick_as_any),
        cmocka_unit_test(load_on_the_empty_kernel_cannot_raise_the_floor_far),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
