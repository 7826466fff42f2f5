#include "tests/unit/unit.h"

#include "judged/build/resources.h"
#include "judged/compare/paired.h"
#include "scoring/bottleneck.h"
#include "scoring/ratio.h"

TEST(the_limit_is_the_nearer_peak_unless_overhead_is_most_of_the_call)
{
    static const struct {
        call_costs costs;
        const char *limit;
    } table[] = {
        {{100, 10, 60, 5}, "memory"}, {{100, 10, 5, 6}, "arithmetic"},
        {{100, 50, 5, 6}, "launch"},  {{100, 49, 5, 6}, "arithmetic"},
        {{100, 60, 70, 6}, "memory"},
    };
    for (size_t i = 0; i < COUNT_OF(table); i++)
        assert_string_equal(bottleneck_name(bottleneck_of(table[i].costs)), table[i].limit);
}

TEST(launch_overhead_is_the_gaps_and_each_launchs_own_cost_within_the_span)
{
    assert_near(bottleneck_launch_us(100, 70, 4), 30 + 6, 1e-9);
    assert_near(bottleneck_launch_us(100, 200, 4), 3, 1e-9);
    assert_near(bottleneck_launch_us(1, 1, 1), 1, 1e-9);
    assert_near(bottleneck_share_of_peak(50, 100), 1, 0);
}

/* With powers of two, every pair has a mean of its own, whose rank can be counted. */
TEST(the_interval_has_the_ranks_of_wilcoxons_table)
{
    static const size_t critical[][2] = {{8, 0}, {10, 3}, {15, 15}, {20, 37}, {30, 109}};
    for (size_t row = 0; row < COUNT_OF(critical); row++) {
        size_t count = critical[row][0], below = 0;
        double logarithms[RATIO_MAX_COUNT] = {0};
        for (size_t i = 0; i < count; i++)
            logarithms[i] = ldexp(1, -(int)i);
        double low = log(ratio_estimate_of(logarithms, count).interval[0]);
        for (size_t i = 0; i < count; i++) {
            for (size_t j = i; j < count; j++)
                below += (logarithms[i] + logarithms[j]) / 2 < low - 1e-13;
        }
        assert_int_equal(below, critical[row][1]);
    }
}

/* Of 300 comparisons that each stop when they have enough. One start in 20 is wild. */
static int count_results(double true_ratio, double spread, const char *result)
{
    kj_random stream = seeded(7);
    int found = 0;
    for (int run = 0; run < 300; run++) {
        double logarithms[RATIO_MAX_COUNT] = {0};
        size_t count = 0;
        while (!ratio_has_enough(logarithms, count)) {
            double reach = random_below(&stream, 20) == 0 ? 1 : spread;
            logarithms[count++] = log(true_ratio) + between(&stream, -reach, reach);
        }
        found += text_equal(ratio_in_words(ratio_estimate_of(logarithms, count)), result);
    }
    return found;
}

TEST(neither_wild_starts_nor_stopping_early_make_a_difference_or_hide_one)
{
    assert_in_range(count_results(1, 0.05, "no difference measured"), 291, 300);
    assert_in_range(count_results(1.05, 0.05, "slower"), 297, 300);
    assert_in_range(count_results(1 / 1.05, 0.02, "faster"), 297, 300);
}

TEST(the_floor_the_hosts_drift_and_the_gain_from_going_second_cancel)
{
    paired_round rounds[8] = {0};
    for (int i = 0; i < 8; i++) {
        double pace = 1 + 0.03 * i, first = i % 2 == 0 ? 1.2 : 1, second = i % 2 == 0 ? 1 : 1.2;
        rounds[i].floor.outside_us = 20;
        rounds[i].sides[0].outside_us = 20 + 100 * pace * first;
        rounds[i].sides[1].outside_us = 20 + 105 * pace * second;
    }
    double time_us[2];
    assert_near(paired_log_ratio(CLOCK_KIND_OUTSIDE, rounds, 8, time_us), log(1.05), 1e-12);
}

TEST(preempted_calls_do_not_count_even_when_they_are_the_most)
{
    paired_round rounds[8] = {0};
    for (int i = 0; i < 8; i++) {
        rounds[i].floor.outside_us = 20;
        rounds[i].sides[0].outside_us = i < 5 ? 9000 : 120;
        rounds[i].sides[1].outside_us = i == 6 ? 4000 : 125;
    }
    double time_us[2];
    assert_near(paired_log_ratio(CLOCK_KIND_OUTSIDE, rounds, 8, time_us), log(1.05), 1e-12);
    assert_near(time_us[0], 100, 0);
}

static char *resources_of(buffer *log)
{
    CLEANUP(resources_free) resource_list list = {0};
    resources_take(log, &list);
    confinement rules = {.limits = settings_default_limits(), .deadline_ns = INT64_MAX};
    resources_demangle(&list, &rules);
    AUTO_JSON cJSON *array = resources_to_json(&list);
    return json_print(array);
}

#define INFO "ptxas info    : "
#define KEPT "k.cu(7): warning #177-D: unused\n" INFO "(C7510) Potential Performance Loss\n"

TEST(each_kernel_gets_its_own_figures_and_the_log_keeps_the_rest)
{
    CLEANUP(buffer_free) buffer log = {0};
    buffer_printf(&log, "%s",
                  KEPT INFO
                  "0 bytes gmem\n" INFO
                  "Compiling entry function '_Z3bigILi1024EEvPf' for 'sm_90'\n" INFO
                  "Function properties for _Z3bigILi1024EEvPf\n"
                  "    328 bytes stack frame, 324 bytes spill stores, 400 bytes spill "
                  "loads\n" INFO "Used 32 registers, used 1 barriers, 4096 bytes smem\n" INFO
                  "Function properties for _Z6helperPf\n"
                  "    8 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads\n" INFO
                  "Compiling entry function 'plain' for 'sm_90'\n" INFO "Used 4 registers");
    AUTO_FREE char *text = resources_of(&log);
    assert_string_equal(
        text,
        "[{\"kernel\":\"big<1024>\",\"registers\":32,\"spill_bytes\":324,\"shared_bytes\":4096},"
        "{\"kernel\":\"plain\",\"registers\":4,\"spill_bytes\":0,\"shared_bytes\":0}]");
    assert_string_equal(log.data, KEPT);
}

TEST(forged_lines_give_a_bounded_and_printable_list)
{
    CLEANUP(buffer_free) buffer log = {0};
    buffer_printf(&log, INFO "Used 9 registers\n" INFO "Function properties for \n\n");
    for (int i = 0; i < 1000; i++)
        buffer_printf(&log,
                      INFO "Compiling entry function '_Z\033[2J\xff%0600d\n" INFO
                           "Used %0400d registers\n",
                      i, i);
    AUTO_FREE char *text = resources_of(&log);
    errmsg error;
    AUTO_JSON cJSON *list = json_parse(text, strlen(text), &error);
    assert_int_equal(cJSON_GetArraySize(list), RESOURCES_MAX_KERNELS);
    assert_near(json_get_number(cJSON_GetArrayItem(list, 7), "registers"), 7, 0);
    const char *name = json_get_text(list->child, "kernel");
    assert_in_range(strlen(name), 100, 200);
    assert_null(strchr(name, '\033'));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_limit_is_the_nearer_peak_unless_overhead_is_most_of_the_call),
        cmocka_unit_test(launch_overhead_is_the_gaps_and_each_launchs_own_cost_within_the_span),
        cmocka_unit_test(the_interval_has_the_ranks_of_wilcoxons_table),
        cmocka_unit_test(neither_wild_starts_nor_stopping_early_make_a_difference_or_hide_one),
        cmocka_unit_test(the_floor_the_hosts_drift_and_the_gain_from_going_second_cancel),
        cmocka_unit_test(preempted_calls_do_not_count_even_when_they_are_the_most),
        cmocka_unit_test(each_kernel_gets_its_own_figures_and_the_log_keeps_the_rest),
        cmocka_unit_test(forged_lines_give_a_bounded_and_printable_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
