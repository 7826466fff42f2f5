#include "judged/job/credit.h"

#include <math.h>

#include "judged/job/grade.h"

static const cJSON *find_case(const cJSON *report, const char *name)
{
    const cJSON *cases = json_get(report, "cases");
    for (const cJSON *each = cases ? cases->child : NULL; each; each = each->next) {
        if (text_equal(json_get_text(each, "name"), name))
            return each;
    }
    return NULL;
}

static double score_at_end(const problem_scoring *rule, const cJSON *entry, int end)
{
    double time_us = cJSON_GetNumberValue(cJSON_GetArrayItem(json_get(entry, "ci_us"), end));
    return grade_times(rule,
                       (case_times){fmax(time_us, 1e-3), json_get_number(entry, "baseline_us"),
                                    json_get_number(entry, "bound_us")});
}

credit credit_for(const cJSON *full_report, const problem *target, bool partial)
{
    const credit nothing = {NAN, NAN, NAN};
    const char *overall = json_get_text(full_report, "verdict");
    const char *model = json_get_text(full_report, "device_model");
    const char *suite_name = json_get_text(full_report, "suite");
    const problem_suite *suite =
        suite_name ? problem_find_suite(target, suite_name, &(errmsg){0}) : NULL;
    bool accepted = text_equal(overall, "accepted");
    if (!suite || !model || !(accepted || partial) || text_equal(overall, "judge_error"))
        return nothing;

    const problem_scoring *rule = problem_scoring_for(target, model);
    credit sum = {0};
    double count = 0, scored = 0;
    for (const problem_case *spec = suite->cases; spec < suite->cases + suite->case_count; spec++) {
        const cJSON *entry = find_case(full_report, spec->name);
        const char *case_outcome = json_get_text(entry, "verdict");
        bool passed = text_equal(case_outcome, "accepted");
        if (text_equal(case_outcome, "rule_violation"))
            return nothing;
        count += spec->calls > 0 || !passed;
        if (!passed || isnan(json_get_number(entry, "score")))
            continue;
        scored++;
        sum.score += json_get_number(entry, "score");
        sum.low += score_at_end(rule, entry, 1);
        sum.high += score_at_end(rule, entry, 0);
    }
    double score =
        accepted ? json_get_number(full_report, "score") : score_round(sum.score / count);
    if (!scored || isnan(score))
        return nothing;
    return (credit){score, fmin(score, score_round(sum.low / count)),
                    fmax(score, score_round(sum.high / count))};
}
