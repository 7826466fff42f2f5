#include "judged/reference/reply.h"

#include <float.h>
#include <math.h>

#include "judged/measure/diagnose.h"

#define MOST (INT64_C(1) << 44)

enum { MAX_CASES = 4 * PROBLEM_MAX_CASES, MAX_CALLS = 10000, MAX_WEAKNESSES = 4096 };

static int read_sizes(json_at at, int64_t *sizes)
{
    size_t rank = json_array(at, 0, PROBLEM_MAX_RANK);
    JSON_EACH (size, axis, at)
        sizes[axis] = json_integer(size, 0, MOST);
    return (int)rank;
}

static dtype read_type(json_at at)
{
    AUTO_FREE char *names = dtype_names();
    return (dtype)json_choice(at, names);
}

static void read_argument(json_at at, problem_argument *spec, instance_argument *argument)
{
    argument->spec = spec;
    spec->name = json_string(json_field(at, "name"));
    spec->type = read_type(json_field(at, "type"));
    spec->role = (argument_role)json_choice(json_field(at, "role"), "scalar input output");
    if (spec->role == ROLE_SCALAR) {
        const char *digits = json_string(json_field(at, "number"));
        argument->number = strtod(digits, NULL);
        argument->integer = strtoll(digits, NULL, 10);
        return;
    }
    spec->rank = read_sizes(json_field(at, "shape"), argument->shape);
    read_sizes(json_field(at, "strides"), argument->strides);
    argument->bytes = (size_t)json_integer(json_field(at, "bytes"), 0, MOST);
    argument->count = argument->bytes / dtype_of(spec->type)->size;
}

static void read_spec(json_at at, problem_case *spec)
{
    json_at name = json_field(at, "name");
    spec->name = json_string(name);
    /* With room for the ending of a hidden case that the process added. */
    if (!problem_is_case_name(spec->name, PROBLEM_MAX_NAME_BYTES + 16))
        json_mistake(name, "'%.80s' is not up to 64 letters, digits, '_', '-' and '.'", spec->name);
    spec->hidden = json_bool(json_field(at, "hidden"));
    spec->warmups = (int)json_integer(json_field(at, "warmups"), 0, MAX_CALLS);
    spec->calls = (int)json_integer(json_field(at, "calls"), 0, spec->hidden ? 0 : MAX_CALLS);
    if (spec->calls > 0 && spec->calls < PROBLEM_MIN_CALLS)
        spec->calls = PROBLEM_MIN_CALLS;
}

static void read_case(json_at at, problem_argument *specs, instance *subject)
{
    json_at values = json_field(at, "values"), arguments = json_field(at, "arguments");
    subject->values.count = (int)json_object(values, NULL, EXPRESSION_MAX_NAMES);
    JSON_EACH (value, i, values) {
        subject->values.names[i] = value.node->string;
        subject->values.numbers[i] = json_number(value, -DBL_MAX, DBL_MAX);
    }
    subject->argument_count = (int)json_array(arguments, 1, PROBLEM_MAX_ARGUMENTS);
    int reals = 0;
    bool has_output = false;
    JSON_EACH (argument, i, arguments) {
        read_argument(argument, &specs[i], &subject->arguments[i]);
        subject->tensor_bytes += subject->arguments[i].bytes;
        reals += specs[i].role == ROLE_SCALAR && dtype_of(specs[i].type)->is_float;
        has_output |= specs[i].role == ROLE_OUTPUT && subject->arguments[i].bytes > 0;
    }
    if (reals > PROBLEM_MAX_REALS || !has_output)
        json_mistake(arguments, "there are too many reals, or there is no output");
    subject->call = json_string(json_field(at, "call"));
    subject->has_writable_inputs = json_bool(json_field(at, "writable_inputs"));
    subject->flops = json_number(json_field(at, "flops"), 0, DBL_MAX);
    subject->bytes = json_number(json_field(at, "bytes"), 0, DBL_MAX);
    subject->rows = 1;
}

static void read_weaknesses(json_at at, const char *case_name, case_facts *facts)
{
    size_t count = facts->weakness_count + json_array(at, 0, MAX_WEAKNESSES);
    facts->weaknesses = memory_resize(facts->weaknesses, count, sizeof *facts->weaknesses);
    JSON_EACH (item, i, at)
        facts->weaknesses[facts->weakness_count++] = (problem_weakness){
            case_name, json_string(json_field(item, "kind")),
            json_string(json_field(item, "words")), json_string(json_field(item, "remedy"))};
}

bool reply_read_cases(case_facts *facts, instance **cases, size_t *count, errmsg *error)
{
    json_at list = json_field(json_root(facts->document, error), "cases");
    *count = json_array(list, 1, MAX_CASES);
    *cases = memory_alloc(*count, sizeof **cases);
    free(facts->specs);
    facts->specs = memory_alloc(*count, sizeof *facts->specs);
    facts->arguments = memory_alloc(*count * PROBLEM_MAX_ARGUMENTS, sizeof *facts->arguments);
    JSON_EACH (item, i, list) {
        problem_case *spec = &facts->specs[i];
        read_spec(item, spec);
        if (i > 0 && spec[-1].hidden && !spec->hidden)
            json_mistake(item, "a public case follows a hidden one");
        (*cases)[i].spec = spec;
        read_case(item, facts->arguments + i * PROBLEM_MAX_ARGUMENTS, &(*cases)[i]);
        if (!spec->hidden)
            read_weaknesses(json_field(item, "weaknesses"), spec->name, facts);
    }
    return !errmsg_is_set(error) || FAIL(error, "the problem cannot be judged: %s", error->text);
}

void reply_free_facts(case_facts *self)
{
    cJSON_Delete(self->document);
    free(self->specs);
    free(self->arguments);
    free(self->weaknesses);
    *self = (case_facts){0};
}

static mismatch read_mismatch(json_at at, const int64_t *shape, int rank)
{
    double total = 1;
    for (int axis = 0; axis < rank; axis++)
        total *= (double)shape[axis];
    if (total < 1 || total > (double)MOST)
        json_mistake(at, "the output has no such element");
    mismatch found = {.columns = rank ? (size_t)shape[rank - 1] : 1,
                      .checked = errmsg_is_set(at.error) ? 0 : (size_t)total};
#define COUNT(field) found.field = (size_t)json_integer(json_field(at, #field), 0, MOST)
#define REAL(field) found.field = json_number(json_field(at, #field), -DBL_MAX, DBL_MAX)
    COUNT(failed), COUNT(first), COUNT(last), COUNT(first_column), COUNT(last_column);
    COUNT(unwritten), COUNT(nans), COUNT(zeros), COUNT(scaled);
    REAL(scale), REAL(max_abs_error), REAL(max_rel_error);
    return found;
}

char *reply_read_rejection(const cJSON *rejection, instance *subject, errmsg *error)
{
    json_at root = json_root(rejection, error), found = json_field(root, "mismatch");
    const char *message = json_string(json_field(root, "message"));
    if (!json_present(found))
        return errmsg_is_set(error) ? NULL : text_copy(message);
    int64_t shape[PROBLEM_MAX_RANK] = {0};
    wrong_output wrong = {.name = json_string(json_field(root, "output")),
                          .type = read_type(json_field(root, "type")),
                          .rank = read_sizes(json_field(root, "shape"), shape),
                          .shape = shape,
                          .got = strtold(json_string(json_field(found, "got")), NULL),
                          .expected = strtold(json_string(json_field(found, "expected")), NULL)};
    wrong.found = read_mismatch(found, shape, wrong.rank);
    if (errmsg_is_set(error))
        return NULL;
    AUTO_FREE char *diagnosis = diagnose_describe(subject, &wrong);
    return *message ? text_copy(message) : TAKE(diagnosis);
}
