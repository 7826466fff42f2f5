/* A problem as contestants may see it. */
#include <string.h>

#include "problems/problem.h"
#include "problems/signature.h"
#include "problems/statement.h"

const char *problem_role_name(argument_role role)
{
    static const char *const names[] = {
        [ROLE_SCALAR] = "scalar", [ROLE_INPUT] = "input", [ROLE_OUTPUT] = "output"};
    return names[role];
}

static cJSON *describe_argument(const problem_argument *argument)
{
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "name", argument->name);
    json_add_text(object, "type", dtype_of(argument->type)->name);
    json_add_text(object, "role", problem_role_name(argument->role));
    cJSON_AddItemToObject(object, "shape",
                          cJSON_CreateStringArray(argument->shape, argument->rank));
    return object;
}

static cJSON *describe_tolerance(tolerance allowed)
{
    if (allowed.atol < 0)
        return cJSON_CreateNull();
    cJSON *object = cJSON_CreateObject();
    json_add_number(object, "atol", allowed.atol);
    json_add_number(object, "rtol", allowed.rtol);
    json_add_text(object, "rule", allowed.either ? "either" : "sum");
    return object;
}

static cJSON *describe_public_case(const problem_case *spec)
{
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "name", spec->name);
    cJSON *values = cJSON_AddObjectToObject(object, "values");
    for (int i = 0; i < spec->value_count; i++)
        json_add_number(values, spec->values[i].name, spec->values[i].choices[0]);
    cJSON_AddItemToObject(object, "tolerance", describe_tolerance(spec->tolerance));
    json_add_number(object, "warmups", spec->calls ? spec->warmups : 0);
    json_add_number(object, "calls", spec->calls);
    return object;
}

static cJSON *describe_suite(const problem_suite *suite)
{
    cJSON *object = cJSON_CreateObject(), *cases = cJSON_AddArrayToObject(object, "cases");
    int hidden = 0;
    for (size_t i = 0; i < suite->case_count; i++) {
        if (suite->cases[i].hidden)
            hidden++;
        else
            cJSON_AddItemToArray(cases, describe_public_case(&suite->cases[i]));
    }
    json_add_number(object, "hidden_cases", hidden);
    return object;
}

cJSON *problem_describe(const problem *self, bool in_full)
{
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "name", self->name);
    json_add_text(object, "title", self->title);
    json_add_text(object, "version", self->version);
    json_add_text(object, "format", self->format ? self->format : "kjudge");
    statement_describe(self, in_full, object);
    if (!in_full)
        return object;
    AUTO_FREE char *signature = self->format ? text_copy("") : signature_in_c(self);
    json_add_text(object, "signature", signature);
    cJSON *arguments = cJSON_AddArrayToObject(object, "arguments");
    for (int i = 0; i < self->argument_count; i++)
        cJSON_AddItemToArray(arguments, describe_argument(&self->arguments[i]));
    cJSON *suites = cJSON_AddObjectToObject(object, "suites");
    for (size_t i = 0; i < self->suite_count; i++)
        cJSON_AddItemToObject(suites, self->suites[i].name, describe_suite(&self->suites[i]));
    return object;
}
