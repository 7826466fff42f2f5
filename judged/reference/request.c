#include "judged/reference/request.h"

#include <inttypes.h>
#include <math.h>
#include <sodium.h>

#include "judged/build/problem_code.h"

/* The process never gets a job's seed, only keys that come from it. */
static void add_key(cJSON *object, const char *name, const random_key *parent, uint64_t number)
{
    random_key key = random_subkey(parent, "reference", number);
    char digits[2 * sizeof key.bytes + 1];
    json_add_text(object, name, sodium_bin2hex(digits, sizeof digits, key.bytes, sizeof key.bytes));
}

static cJSON *describe_type(const dtype_info *type)
{
    cJSON *object = cJSON_CreateObject();
    AUTO_FREE char *unwritten =
        text_format("%0*" PRIx64, 2 * (int)type->size, type->unwritten_bits);
    json_add_text(object, "name", type->name);
    json_add_text(object, "torch_name", type->torch_name);
    json_add_text(object, "unwritten", unwritten);
    cJSON_AddBoolToObject(object, "is_float", type->is_float);
    cJSON_AddBoolToObject(object, "is_packed", type->is_packed);
    json_add_number(object, "fraction_bits", type->fraction_bits);
    json_add_number(object, "default_rtol", type->default_rtol);
    return object;
}

/* In full digits: cJSON would write 1e+15, which Python reads as a float. */
static cJSON *exact_number(double number)
{
    AUTO_FREE char *digits = text_format(number == floor(number) ? "%.0f" : "%.17g", number);
    return cJSON_CreateRaw(digits);
}

static void add_sizes(cJSON *object, const char *key, const int64_t *sizes, int count)
{
    cJSON *array = cJSON_AddArrayToObject(object, key);
    for (int i = 0; i < count; i++)
        cJSON_AddItemToArray(array, exact_number((double)sizes[i]));
}

static cJSON *describe_tolerance(tolerance allowed)
{
    if (allowed.atol < 0)
        return cJSON_CreateNull();
    cJSON *object = cJSON_CreateObject();
    json_add_number(object, "atol", allowed.atol);
    json_add_number(object, "rtol", allowed.rtol);
    cJSON_AddBoolToObject(object, "either", allowed.either);
    return object;
}

static cJSON *describe_argument(const instance_argument *argument)
{
    static const char *const draws[] = {[DRAW_UNIFORM] = "uniform", [DRAW_NORMAL] = "normal"};
    const problem_argument *spec = argument->spec;
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "name", spec->name);
    json_add_text(object, "type", dtype_of(spec->type)->name);
    json_add_text(object, "role", problem_role_name(spec->role));
    cJSON_AddItemToObject(object, "number", exact_number(argument->number));
    add_sizes(object, "shape", argument->shape, spec->rank);
    add_sizes(object, "strides", argument->strides, spec->rank);
    json_add_text(object, "draw", draws[spec->draw]);
    cJSON *parameters = cJSON_AddArrayToObject(object, "parameters");
    for (size_t i = 0; i < COUNT_OF(argument->draw_parameters); i++)
        cJSON_AddItemToArray(parameters, exact_number(argument->draw_parameters[i]));
    json_add_number(object, "at_least", spec->at_least ? argument->at_least : NAN);
    cJSON_AddBoolToObject(object, "arrives_zeroed", spec->arrives_zeroed);
    cJSON_AddItemToObject(object, "tolerance", describe_tolerance(argument->allowed));
    return object;
}

static cJSON *describe_case(const instance *subject)
{
    cJSON *object = cJSON_CreateObject(), *values = cJSON_AddObjectToObject(object, "values");
    for (int i = 0; i < subject->values.count; i++)
        cJSON_AddItemToObject(values, subject->values.names[i],
                              exact_number(subject->values.numbers[i]));
    json_add_text(object, "name", subject->spec->name);
    cJSON_AddBoolToObject(object, "hidden", subject->spec->hidden);
    json_add_number(object, "warmups", subject->spec->warmups);
    json_add_number(object, "calls", subject->spec->calls);
    json_add_number(object, "tensor_bytes", (double)subject->tensor_bytes);
    json_add_number(object, "flops", subject->flops);
    json_add_number(object, "bytes", subject->bytes);
    cJSON *arguments = cJSON_AddArrayToObject(object, "arguments");
    for (int i = 0; i < subject->argument_count; i++)
        cJSON_AddItemToArray(arguments, describe_argument(&subject->arguments[i]));
    return object;
}

cJSON *request_to_open(const char *only_case, bool may_fork)
{
    cJSON *object = cJSON_CreateObject(), *types = cJSON_AddArrayToObject(object, "types");
    for (size_t type = 0; type < dtype_count(); type++)
        cJSON_AddItemToArray(types, describe_type(dtype_of((dtype)type)));
    json_add_text(object, "do", "open");
    json_add_text(object, "only_case", only_case);
    cJSON_AddBoolToObject(object, "may_fork", may_fork);
    return object;
}

cJSON *request_to_plan(const reference_order *order, const instance *cases, size_t count)
{
    cJSON *object = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(object, "cases");
    for (size_t i = 0; i < count; i++)
        cJSON_AddItemToArray(list, describe_case(&cases[i]));
    random_key key = random_key_from_seed(order->seed);
    random_key hidden_key = random_key_from_seed(order->hidden_seed);
    add_key(object, "key", &key, 0);
    add_key(object, "hidden_key", &hidden_key, 1);
    json_add_text(object, "do", "plan");
    json_add_number(object, "host_bytes", (double)problem_code_memory_bytes());
    cJSON_AddBoolToObject(object, "ranked", order->is_ranked);
    cJSON_AddBoolToObject(object, "audited", order->is_for_problem_check);
    cJSON_AddBoolToObject(object, "timed", order->is_timed);
    cJSON_AddBoolToObject(object, "as_published", order->as_published);
    return object;
}

cJSON *request_for_call(const char *step, const instance *subject, const size_t *offsets)
{
    cJSON *object = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(object, "offsets");
    for (int i = 0; i < subject->argument_count; i++)
        cJSON_AddItemToArray(list, exact_number((double)offsets[i]));
    json_add_text(object, "do", step);
    json_add_text(object, "case", subject->spec->name);
    add_key(object, "key", &subject->key, subject->draws);
    return object;
}
