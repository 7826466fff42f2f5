#include "judged/daemon/credit.h"

#include "judged/job/grade.h"

/* How much longer another job may time the same kernel: see "Luck" in docs/judging.md. */
static const double least_allowance = 1.01, most_on_cpu = 1.02;

static double score_at(const problem_scoring *rule, const cJSON *entry, double time_us)
{
    return grade_times(rule,
                       (case_times){fmax(time_us, 1e-3), json_get_number(entry, "baseline_us"),
                                    json_get_number(entry, "bound_us")});
}

static void add_case(result_worth *sum, const problem_scoring *rule, const cJSON *entry,
                     bool by_device_clock)
{
    const cJSON *interval = json_get(entry, "ci_us");
    double quick_us = cJSON_GetNumberValue(cJSON_GetArrayItem(interval, 0));
    double slow_us = cJSON_GetNumberValue(cJSON_GetArrayItem(interval, 1));
    double time_us = json_get_number(entry, "time_us");
    sum->score += json_get_number(entry, "score");
    sum->low += score_at(rule, entry, slow_us);
    sum->high += score_at(rule, entry, quick_us);
    /* On `cpu`, load widens the interval without making the time short by chance. */
    double proven_us = by_device_clock ? slow_us : fmin(slow_us, time_us * most_on_cpu);
    sum->proven += score_at(rule, entry, fmax(proven_us, time_us * least_allowance));
}

static double count_not_run(const cJSON *report, const problem *target)
{
    const char *name = json_get_text(report, "suite");
    const problem_suite *suite = name ? problem_find_suite(target, name, &(errmsg){0}) : NULL;
    double run = cJSON_GetArraySize(json_get(report, "cases"));
    return suite ? fmax(0, (double)suite->case_count - run) : 0;
}

static bool voids_credit(const char *name)
{
    return text_among(name, "judge_error rule_violation");
}

bool credit_may_earn(const cJSON *full_report)
{
    const char *overall = json_get_text(full_report, "verdict");
    return cJSON_GetArraySize(json_get(full_report, "cases")) > 0 &&
           !text_equal(overall, "accepted") && !voids_credit(overall);
}

result_worth credit_for(const cJSON *full_report, const problem *target, bool partial)
{
    const char *overall = json_get_text(full_report, "verdict");
    const char *model = json_get_text(full_report, "device_model");
    bool accepted = text_equal(overall, "accepted");
    if (!model || !(accepted || partial) || voids_credit(overall))
        return RESULT_WORTH_NOTHING;

    const problem_scoring *rule = problem_scoring_for(target, model);
    bool by_device_clock = text_equal(json_get_text(full_report, "clock"), "device");
    result_worth sum = {0};
    double count = accepted ? 0 : count_not_run(full_report, target), scored = 0;
    const cJSON *cases = json_get(full_report, "cases"), *entry;
    cJSON_ArrayForEach (entry, cases) {
        const char *case_outcome = json_get_text(entry, "verdict");
        bool passed = text_equal(case_outcome, "accepted");
        if (text_equal(case_outcome, "rule_violation"))
            return RESULT_WORTH_NOTHING;
        count += !passed || !isnan(json_get_number(entry, "time_us"));
        if (!passed || isnan(json_get_number(entry, "score")))
            continue;
        scored++;
        add_case(&sum, rule, entry, by_device_clock);
    }
    double score =
        accepted ? json_get_number(full_report, "score") : score_round(sum.score / count);
    if (!scored || isnan(score))
        return RESULT_WORTH_NOTHING;
    return (result_worth){.score = score,
                          .low = fmin(score, score_round(sum.low / count)),
                          .high = fmax(score, score_round(sum.high / count)),
                          .proven = fmin(score, score_round(sum.proven / count))};
}
