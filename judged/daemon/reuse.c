#include "judged/daemon/reuse.h"

#include <string.h>

#include "config.h"

digest_text reuse_conditions_of(const board_key *key, const problem *target,
                                const job_limits *limits, bool partial_credit)
{
    AUTO_JSON cJSON *limits_object = settings_limits_json(limits);
    AUTO_FREE char *limits_text = json_print(limits_object);
    /* The problem's version leaves out its rules for Python, and kjudge has rules of its own. */
    const cJSON *rules = json_get(target->document, "python");
    AUTO_FREE char *rules_text = rules ? json_print(rules) : text_copy("");
    AUTO_FREE char *text = text_format(PACKAGE_VERSION "\n%s\n%s\n%s\n%s\n%s\n%s\n%d",
                                       key->problem_version, key->suite, key->device_model,
                                       key->timing_method, rules_text, limits_text, partial_credit);
    return digest_of(text, strlen(text));
}

/* Any other verdict can come of a host that was slow, short of memory or missing a tool. */
static bool follows_from_the_source(const cJSON *outcome)
{
    const char *name = json_get_text(outcome, "verdict");
    return text_equal(name, "accepted") || text_equal(name, "wrong_answer");
}

bool reuse_is_safe(const cJSON *full_report)
{
    bool safe = follows_from_the_source(full_report) &&
                !cJSON_IsTrue(json_get(full_report, "held")) &&
                !cJSON_IsTrue(json_get(full_report, "host_was_busy")) &&
                !text_equal(json_get_text(full_report, "mode"), "profile");
    const cJSON *cases = json_get(full_report, "cases"), *entry;
    cJSON_ArrayForEach (entry, cases)
        safe &= follows_from_the_source(entry);
    return safe;
}
