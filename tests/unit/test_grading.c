/* From times to a score, a report and a board's credit. */
#include "judged/daemon/credit.h"
#include "judged/daemon/rescore.h"
#include "judged/job/grade.h"
#include "tests/unit/unit.h"

static problem_case specs[] = {
    {.name = "timed", .calls = 10},
    {.name = "also-timed", .calls = 10},
    {.name = "secret-name", .hidden = true},
    {.name = "last", .hidden = true},
};
static problem_suite suite = {.name = "small", .cases = specs, .case_count = COUNT_OF(specs)};
static const problem target = {
    .name = "p", .flops = "1", .bytes = "2e6", .suites = &suite, .suite_count = 1};
static case_report cases[COUNT_OF(specs)];

static const problem_scoring *rule(void)
{
    return problem_scoring_for(&target, "model");
}

/* Both timed cases have a bound of 100 µs and a baseline of 400. */
static job_report passed_in(double first_us, double second_us)
{
    static double samples_us[1];
    static const source_list no_sources;
    for (size_t i = 0; i < COUNT_OF(specs); i++) {
        double time_us = i ? second_us : first_us;
        cases[i] = (case_report){.spec = &specs[i],
                                 .flops = 1,
                                 .bytes = 2e6,
                                 .verdict = VERDICT_ACCEPTED,
                                 .timed = specs[i].calls > 0,
                                 .times = {.kernel_us = time_us,
                                           .interval_us = {time_us - 10, time_us + 10},
                                           .baseline_us = 400,
                                           .samples_us = samples_us}};
    }
    return (job_report){.result.verdict = VERDICT_ACCEPTED,
                        .score = NAN,
                        .problem = "p",
                        .suite = "small",
                        .device_model = "model",
                        .clock = "outside",
                        .language = "c",
                        .device = "cpu",
                        .mode = "ranked",
                        .peaks = {100, 20},
                        .has_seeds = true,
                        .seed = 1,
                        .hidden_seed = 987654321,
                        .sources = &no_sources,
                        .cases = cases,
                        .case_count = COUNT_OF(specs)};
}

/* Grades the report, and frees its notes. */
static cJSON *graded(job_report report, bool in_full)
{
    grade_job(&report, rule(), report.result.verdict == VERDICT_ACCEPTED);
    cJSON *object = report_to_json(&report, in_full);
    text_list_free(&report.notes);
    return object;
}

static result_worth worth_of(job_report report, bool partial)
{
    AUTO_JSON cJSON *object = graded(report, true);
    return credit_for(object, &target, partial);
}

TEST(a_score_is_the_mean_of_the_timed_cases_whatever_the_control_took)
{
    job_report report = passed_in(400, 200);
    cases[0].times.control_us = 9000;
    assert_true(grade_job(&report, rule(), true));
    assert_near(report.score, (50 + 75) / 2.0, 0);
    assert_near(cases[0].gain, (100 / (1 + 260 / 300.0) - 50) / 2, 1e-9);
    assert_false(report.held);
}

TEST(a_time_far_under_the_bound_is_held_and_a_baseline_under_it_gives_no_score)
{
    AUTO_JSON cJSON *suspect = graded(passed_in(30, 400), true);
    assert_true(cJSON_IsTrue(json_get(suspect, "held")));
    job_report report = passed_in(400, 400);
    cases[1].times.baseline_us = 100;
    assert_true(grade_doubts_peaks(&report, rule()));
    assert_false(grade_job(&report, rule(), true));
    assert_contains(report.result.message.text, "case also-timed");
    assert_true(isnan(report.score));
}

TEST(credit_has_an_interval_and_an_allowance_that_follows_the_clock)
{
    job_report report = passed_in(400, 400);
    result_worth worth = worth_of(report, false);
    assert_near(worth.score, 50, 0);
    assert_near(worth.low, 49.18, 0);
    assert_near(worth.high, 50.85, 0);
    assert_near(worth.proven, 49.34, 0);
    report.clock = "device";
    assert_near(worth_of(report, false).proven, worth.low, 0);
    report.clock = "outside";
    for (size_t i = 0; i < report.case_count; i++)
        report.cases[i].times.interval_us[1] = 400;
    assert_near(worth_of(report, false).proven, 49.67, 0);
}

TEST(partial_credit_counts_each_case_that_failed_or_never_ran_as_zero)
{
    job_report report = passed_in(400, 200);
    report.result.verdict = cases[2].verdict = VERDICT_WRONG_ANSWER;
    assert_true(isnan(worth_of(report, false).score));
    assert_near(worth_of(report, true).score, 41.67, 0);
    report.case_count = 3;
    assert_near(worth_of(report, true).score, 31.25, 0);
}

TEST(a_broken_rule_or_a_judge_error_earns_nothing_even_outside_any_case)
{
    job_report report = passed_in(400, 200);
    report.case_count = 2;
    report.result.verdict = VERDICT_RULE_VIOLATION;
    assert_true(isnan(worth_of(report, true).score));
    report.result.verdict = VERDICT_JUDGE_ERROR;
    assert_true(isnan(worth_of(report, true).score));
    report.case_count = 3;
    report.result.verdict = VERDICT_WRONG_ANSWER;
    cases[2].verdict = VERDICT_RULE_VIOLATION;
    assert_true(isnan(worth_of(report, true).score));
}

TEST(a_contestants_report_has_no_hidden_seed_or_name_whoever_is_blamed)
{
    for (int blames_judge = 0; blames_judge < 2; blames_judge++) {
        job_report report = passed_in(400, 200);
        cases[2].verdict = VERDICT_RUNTIME_ERROR;
        report.result.verdict = blames_judge ? VERDICT_JUDGE_ERROR : VERDICT_RUNTIME_ERROR;
        report.failed_in_hidden = !blames_judge;
        AUTO_JSON cJSON *own = graded(report, false), *full = graded(report, true);
        AUTO_FREE char *text = json_print(own);
        assert_null(strstr(text, "987654321"));
        assert_null(strstr(text, "secret-name"));
        assert_contains(json_get_text(full, "replay"), "--case secret-name --seed 987654321");
    }
}

TEST(rescoring_a_report_gives_what_a_job_with_that_calibration_would_have)
{
    kj_random stream = seeded(1);
    for (int trial = 0; trial < 200; trial++) {
        double first_us = round(between(&stream, 20, 900)), gb_per_s = 10 << trial % 3;
        AUTO_JSON cJSON *rescored = graded(passed_in(first_us, 300), true);
        job_report report = passed_in(first_us, 300);
        cases[0].times.baseline_us = round(between(&stream, 250, 900));
        report.peaks.gb_per_s = gb_per_s;
        AUTO_JSON cJSON *expected = graded(report, true);
        AUTO_JSON cJSON *calibration = rescore_complete_calibration(NULL, expected);
        assert_true(rescore_is_current(expected, calibration));
        rescore_report(rescored, calibration, &target);
        cJSON_DeleteItemFromObject(rescored, "notes");
        cJSON_DeleteItemFromObject(expected, "notes");
        AUTO_FREE char *got = json_print(rescored), *wanted = json_print(expected);
        assert_string_equal(got, wanted);
    }
}

TEST(a_calibration_keeps_what_it_has_and_takes_a_case_whose_size_has_changed)
{
    AUTO_JSON cJSON *first = graded(passed_in(300, 300), true);
    AUTO_JSON cJSON *known = rescore_complete_calibration(NULL, first);
    job_report report = passed_in(300, 300);
    report.peaks.gb_per_s = 40;
    cases[0].times.baseline_us = cases[1].times.baseline_us = 800;
    cases[1].bytes = 4e6;
    AUTO_JSON cJSON *later = graded(report, true);
    AUTO_JSON cJSON *got = rescore_complete_calibration(known, later);
    AUTO_JSON cJSON *wanted =
        parse_quoted("{'peaks': {'gflops': 100, 'gb_per_s': 20}, 'baselines': ["
                     "{'name': 'timed', 'flops': 1, 'bytes': 2e6, 'baseline_us': 400},"
                     "{'name': 'also-timed', 'flops': 1, 'bytes': 2e6, 'baseline_us': 400},"
                     "{'name': 'also-timed', 'flops': 1, 'bytes': 4e6, 'baseline_us': 800}]}");
    assert_true(cJSON_Compare(got, wanted, true));
    assert_true(rescore_is_current(first, got));
    cases[0].times.baseline_us = 400;
    cases[1].bytes = 2e6;
    report.peaks.gb_per_s = 20;
    AUTO_JSON cJSON *undone = graded(report, true);
    rescore_report(undone, got, &target);
    assert_near(json_get_number(undone, "score"), json_get_number(first, "score"), 0);
}

static void a_tiny_kernel_that_reads_under_the_floor_is_not_held(void **state)
{
    (void)state;
    call_reading kernel[10], floor[10];
    for (size_t i = 0; i < COUNT_OF(kernel); i++) {
        kernel[i].outside_us = 19.9;
        floor[i].outside_us = 20;
    }
    case_calls made = {.calls = {[TIMED_KERNEL] = kernel, [TIMED_FLOOR] = floor},
                       .counts = {[TIMED_KERNEL] = 10, [TIMED_FLOOR] = 10}};
    case_reading times = {0};
    summary_by_outside_clock(&made, &times);
    free(times.samples_us);
    assert_false(score_is_suspect((case_times){times.kernel_us, 10, .bound_us = 2.5}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_score_is_the_mean_of_the_timed_cases_whatever_the_control_took),
        cmocka_unit_test(a_time_far_under_the_bound_is_held_and_a_baseline_under_it_gives_no_score),
        cmocka_unit_test(credit_has_an_interval_and_an_allowance_that_follows_the_clock),
        cmocka_unit_test(partial_credit_counts_each_case_that_failed_or_never_ran_as_zero),
        cmocka_unit_test(a_broken_rule_or_a_judge_error_earns_nothing_even_outside_any_case),
        cmocka_unit_test(a_contestants_report_has_no_hidden_seed_or_name_whoever_is_blamed),
        cmocka_unit_test(rescoring_a_report_gives_what_a_job_with_that_calibration_would_have),
        cmocka_unit_test(a_tiny_kernel_that_reads_under_the_floor_is_not_held),
        cmocka_unit_test(a_calibration_keeps_what_it_has_and_takes_a_case_whose_size_has_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
