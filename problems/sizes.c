#include "problems/sizes.h"

#include <string.h>

#include "problems/instance.h"

cJSON *sizes_parse(const char *sizes, errmsg *error)
{
    AUTO_JSON cJSON *object = cJSON_CreateObject();
    CLEANUP(text_list_free) text_list words = {0};
    text_list_add_words(&words, sizes ?: "");
    for (size_t i = 0; i < words.count; i++) {
        AUTO_FREE char *name = text_copy(words.items[i]);
        char *value = name;
        strsep(&value, "=");
        if (!expression_is_name(name) || !value || !*value) {
            errmsg_set(error, "--set takes NAME=VALUE, not '%.80s'", words.items[i]);
            return NULL;
        }
        cJSON_DeleteItemFromObjectCaseSensitive(object, name);
        json_add_text(object, name, value);
    }
    return TAKE(object);
}

static bool replace(const cJSON *size, problem_case *cases, size_t count, errmsg *error)
{
    double number;
    if (!expression_evaluate(size->valuestring, &(expression_scope){0}, &number, error))
        return FAIL(error, "--set %s: %s", size->string, error->text);
    bool is_known = false;
    for (problem_case *spec = cases; spec < cases + count; spec++) {
        for (problem_value *value = spec->values; value < spec->values + spec->value_count;
             value++) {
            if (!text_equal(value->name, size->string))
                continue;
            *value = (problem_value){.name = value->name, .choices = {number}, .choice_count = 1};
            is_known = true;
        }
    }
    if (is_known)
        return true;
    errmsg_set(error, "--set: the problem has no size %s; it has", size->string);
    for (int i = 0; i < cases->value_count; i++)
        errmsg_set(error, "%s%s %s", error->text, i ? "," : "", cases->values[i].name);
    return false;
}

problem_case *sizes_apply(const char *sizes, const problem_suite *suite, errmsg *error)
{
    AUTO_JSON cJSON *chosen = sizes_parse(sizes, error);
    AUTO_FREE problem_case *cases = memory_alloc(suite->case_count, sizeof *cases);
    /* Another judge's problem has no cases yet, and its adapter gets the sizes. */
    if (!chosen || suite->case_count == 0)
        return chosen ? TAKE(cases) : NULL;
    memcpy(cases, suite->cases, suite->case_count * sizeof *cases);
    for (const cJSON *size = chosen->child; size; size = size->next) {
        if (!replace(size, cases, suite->case_count, error))
            return NULL;
    }
    return TAKE(cases);
}

bool sizes_check(const char *sizes, const problem *owner, const problem_suite *suite, errmsg *error)
{
    AUTO_FREE problem_case *cases = sizes_apply(sizes, suite, error);
    for (size_t i = 0; cases && sizes && i < suite->case_count && !cases[i].hidden; i++) {
        instance trial;
        if (!instance_plan(&trial, owner, &cases[i], NULL, 0, error))
            return FAIL(error, "--set %.200s: %s", sizes, error->text);
    }
    return cases;
}
