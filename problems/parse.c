/* problem.json to a problem. */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "problems/instance.h"
#include "problems/problem.h"

enum { MAX_NAME_BYTES = PROBLEM_MAX_NAME_BYTES, MAX_SUITES = 16, MAX_SCORINGS = 32 };
enum { DEFAULT_WARMUPS = 3, DEFAULT_CALLS = 20 };

#define INHERITED "values tolerance warmups calls"

static const char *checked_name(json_at at, const char *name)
{
    if (!expression_is_name(name) || strlen(name) > MAX_NAME_BYTES)
        json_mistake(at, "a name is up to %d letters, digits and '_', with no digit first",
                     MAX_NAME_BYTES);
    return name;
}

static const char *read_expression(problem *self, json_at at)
{
    if (cJSON_IsNumber(at.node)) {
        if (!isfinite(at.node->valuedouble))
            json_mistake(at, "the number is too large");
        text_list_add(&self->numerals, "%.17g", at.node->valuedouble);
        return self->numerals.items[self->numerals.count - 1];
    }
    if (!cJSON_IsString(at.node))
        json_mistake(at, "%sexpected a number or an expression", at.node ? "" : "missing; ");
    return json_string(at);
}

static bool read_flag(json_at object, const char *key)
{
    json_at at = json_field(object, key);
    return json_present(at) && json_bool(at);
}

static tolerance read_tolerance(json_at at)
{
    json_object(at, "atol rtol rule", 3);
    json_at rule = json_field(at, "rule");
    return (tolerance){json_number(json_field(at, "atol"), 0, 1e9),
                       json_number(json_field(at, "rtol"), 0, 1),
                       json_present(rule) && json_choice(rule, "sum either") == 1};
}

/* An integer output's is a count of steps: a number, or the atol of an object. */
static tolerance read_own_tolerance(json_at at, dtype type)
{
    if (dtype_of(type)->is_float ||
        (cJSON_IsObject(at.node) && json_present(json_field(at, "rtol"))))
        return read_tolerance(at);
    if (cJSON_IsObject(at.node)) {
        json_object(at, "atol", 1);
        at = json_field(at, "atol");
    }
    return (tolerance){.atol = (double)json_integer(at, 0, INT32_MAX)};
}

static void read_draw(problem *self, json_at at, problem_argument *input)
{
    json_object(at, "uniform normal at_least", 3);
    json_at uniform = json_field(at, "uniform"), normal = json_field(at, "normal");
    if (json_present(uniform) == json_present(normal))
        json_mistake(at, "expected either uniform or normal");
    if (json_present(normal) && !dtype_of(input->type)->is_float)
        json_mistake(normal, "integers are drawn with uniform");
    input->draw = json_present(normal) ? DRAW_NORMAL : DRAW_UNIFORM;
    json_at pair = json_present(normal) ? normal : uniform;
    json_array(pair, 2, 2);
    JSON_EACH (parameter, i, pair)
        input->draw_parameters[i] = read_expression(self, parameter);
    if (json_present(json_field(at, "at_least")))
        input->at_least = read_expression(self, json_field(at, "at_least"));
}

static void read_layout(problem *self, json_at at, problem_argument *tensor)
{
    json_at shape = json_field(at, "shape"), strides = json_field(at, "strides");
    size_t rank = json_array(shape, 0, PROBLEM_MAX_RANK);
    tensor->rank = (int)rank;
    JSON_EACH (dimension, axis, shape)
        tensor->shape[axis] = read_expression(self, dimension);
    if (!json_present(strides))
        return;
    if (tensor->role == ROLE_OUTPUT)
        json_mistake(strides, "an output is contiguous");
    json_array(strides, rank, rank);
    JSON_EACH (stride, axis, strides)
        tensor->strides[axis] = read_expression(self, stride);
}

static void read_argument(problem *self, json_at at, problem_argument *argument)
{
    json_at type = json_field(at, "type");
    AUTO_FREE char *types = dtype_names();
    json_object(at, "name type shape strides draw output arrives_zeroed tolerance", 8);
    argument->name = checked_name(json_field(at, "name"), json_string(json_field(at, "name")));
    argument->type = (dtype)json_choice(type, types);
    if (!json_present(json_field(at, "shape"))) {
        if (!text_among(dtype_of(argument->type)->name, "int64 fp32 fp64 bool"))
            json_mistake(type, "a scalar is int64, fp32, fp64 or bool; a tensor needs a shape");
        json_object(at, "name type", 2);
        return;
    }
    argument->role = read_flag(at, "output") ? ROLE_OUTPUT : ROLE_INPUT;
    argument->arrives_zeroed = read_flag(at, "arrives_zeroed");
    read_layout(self, at, argument);
    if (argument->arrives_zeroed && argument->role != ROLE_OUTPUT)
        json_mistake(json_field(at, "arrives_zeroed"), "only an output arrives zeroed");
    json_at draw = json_field(at, "draw"), allowed = json_field(at, "tolerance");
    if (json_present(draw) && argument->arrives_zeroed)
        json_mistake(draw, "an output that arrives zeroed is not drawn");
    else if (json_present(draw))
        read_draw(self, draw, argument);
    argument->has_tolerance = json_present(allowed);
    if (argument->has_tolerance && argument->role != ROLE_OUTPUT)
        json_mistake(allowed, "only an output has a tolerance");
    else if (argument->has_tolerance)
        argument->tolerance = read_own_tolerance(allowed, argument->type);
}

static void read_arguments(problem *self, json_at at)
{
    int reals = 0, outputs = 0;
    json_array(at, 1, PROBLEM_MAX_ARGUMENTS);
    JSON_EACH (item, i, at) {
        problem_argument *argument = &self->arguments[self->argument_count++];
        read_argument(self, item, argument);
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (text_equal(self->arguments[earlier].name, argument->name))
                json_mistake(json_field(item, "name"), "%s is given twice", argument->name);
        }
        outputs += argument->role == ROLE_OUTPUT;
        reals += argument->role == ROLE_SCALAR && dtype_of(argument->type)->is_float;
    }
    if (outputs == 0)
        json_mistake(at, "none is an output");
    if (reals > PROBLEM_MAX_REALS)
        json_mistake(at, "more than %d are fp32 or fp64 scalars", PROBLEM_MAX_REALS);
}

static double read_number(json_at at, double most)
{
    return cJSON_IsBool(at.node) ? json_bool(at) : json_number(at, -most, most);
}

static problem_value read_value(json_at at, bool may_vary)
{
    const int64_t most = INT64_C(1) << 52;
    problem_value value = {.name = checked_name(at, at.node->string), .step = 1};
    if (may_vary && cJSON_IsObject(at.node)) {
        json_object(at, "min max step", 3);
        value.min = json_integer(json_field(at, "min"), -most, most);
        value.max = json_integer(json_field(at, "max"), value.min, most);
        if (json_present(json_field(at, "step")))
            value.step = json_integer(json_field(at, "step"), 1, most);
    } else if (may_vary && cJSON_IsArray(at.node)) {
        json_array(at, 1, PROBLEM_MAX_CHOICES);
        JSON_EACH (choice, i, at)
            value.choices[value.choice_count++] = read_number(choice, (double)most);
    } else if (cJSON_IsObject(at.node) || cJSON_IsArray(at.node)) {
        json_mistake(at, "only a hidden case may have a list or a range");
    } else {
        value.choices[value.choice_count++] = read_number(at, (double)most);
    }
    return value;
}

static void read_values(const problem *self, json_at at, problem_case *target)
{
    json_object(at, NULL, EXPRESSION_MAX_NAMES);
    JSON_EACH (item, i, at) {
        for (int a = 0; a < self->argument_count; a++) {
            if (self->arguments[a].role != ROLE_SCALAR &&
                text_equal(self->arguments[a].name, item.node->string))
                json_mistake(item, "a tensor has this name");
        }
        int slot = 0;
        while (slot < target->value_count &&
               !text_equal(target->values[slot].name, item.node->string))
            slot++;
        if (slot == EXPRESSION_MAX_NAMES) {
            json_mistake(at, "more than %d values, with those inherited", EXPRESSION_MAX_NAMES);
            return;
        }
        target->values[slot] = read_value(item, target->hidden);
        target->value_count += slot == target->value_count;
    }
}

/* Overrides in `target` what this level of the document sets. */
static void read_inherited(const problem *self, json_at at, problem_case *target)
{
    json_at values = json_field(at, "values"), allowed = json_field(at, "tolerance");
    json_at warmups = json_field(at, "warmups"), calls = json_field(at, "calls");
    if (json_present(values))
        read_values(self, values, target);
    if (json_present(allowed))
        target->tolerance = read_tolerance(allowed);
    if (json_present(warmups))
        target->warmups = (int)json_integer(warmups, 0, 10000);
    if (json_present(calls))
        target->calls = (int)json_integer(calls, 0, 10000);
    if (target->calls > 0 && target->calls < PROBLEM_MIN_CALLS)
        json_mistake(calls, "a timed case needs at least %d calls", PROBLEM_MIN_CALLS);
}

bool problem_is_case_name(const char *name, size_t max_bytes)
{
    for (const char *c = name; *c; c++) {
        if (!isalnum((unsigned char)*c) && !strchr("_-.", *c))
            return false;
    }
    return *name && strlen(name) <= max_bytes;
}

static bool needs_tolerance(const problem *self)
{
    for (int i = 0; i < self->argument_count; i++) {
        if (self->arguments[i].role == ROLE_OUTPUT && !self->arguments[i].has_tolerance)
            return !self->has_python_reference;
    }
    return false;
}

static void read_case(const problem *self, json_at at, problem_suite *suite, problem_case spec)
{
    json_at name = json_field(at, "name");
    json_object(at, "name " INHERITED, 5);
    spec.name = json_string(name);
    if (!problem_is_case_name(spec.name, MAX_NAME_BYTES))
        json_mistake(name, "a case's name is up to %d letters, digits, '_', '-' and '.'",
                     MAX_NAME_BYTES);
    for (size_t i = 0; i < suite->case_count; i++) {
        if (text_equal(suite->cases[i].name, spec.name))
            json_mistake(name, "%s is given twice", spec.name);
    }
    read_inherited(self, at, &spec);
    if (spec.tolerance.atol < 0 && needs_tolerance(self))
        json_mistake(json_field(at, "tolerance"), "missing here, in the suite and in the problem");
    if (spec.hidden)
        spec.warmups = spec.calls = 0;
    suite->cases[suite->case_count++] = spec;

    /* A hidden case's values are not final until its plug-in has seen them. */
    instance trial;
    errmsg why;
    if (!errmsg_is_set(at.error) && !spec.hidden &&
        !instance_plan(&trial, self, &spec, NULL, 0, &why))
        errmsg_set(at.error, "%s (%s)", why.text, at.path);
}

static bool mentions(const cJSON *node, const char *key)
{
    for (const cJSON *child = node->child; child; child = child->next) {
        if (text_equal(child->string, key) || mentions(child, key))
            return true;
    }
    return false;
}

static void time_every_public_case(problem_suite *suite, bool with_warmups)
{
    for (size_t i = 0; i < suite->case_count && !suite->cases[i].hidden; i++) {
        suite->cases[i].calls = DEFAULT_CALLS;
        if (with_warmups)
            suite->cases[i].warmups = DEFAULT_WARMUPS;
    }
}

static void read_suite(const problem *self, json_at at, problem_suite *suite, problem_case defaults)
{
    json_at cases = json_field(at, "cases"), hidden = json_field(at, "hidden");
    json_object(at, "cases hidden " INHERITED, 6);
    read_inherited(self, at, &defaults);
    size_t count = json_array(cases, 1, PROBLEM_MAX_CASES);
    if (json_present(hidden))
        count += json_array(hidden, 0, PROBLEM_MAX_CASES);
    suite->cases = memory_alloc(count, sizeof *suite->cases);
    JSON_EACH (item, i, cases)
        read_case(self, item, suite, defaults);
    defaults.hidden = true;
    JSON_EACH (item, i, hidden)
        read_case(self, item, suite, defaults);
    if (self->has_python_reference && !mentions(self->document, "calls"))
        time_every_public_case(suite, !mentions(self->document, "warmups"));
}

static void read_suites(problem *self, json_at root)
{
    problem_case defaults = {.tolerance.atol = -1};
    read_inherited(self, root, &defaults);
    json_at at = json_field(root, "suites");
    size_t count = json_object(at, NULL, MAX_SUITES);
    if (count == 0)
        json_mistake(at, "there is no suite");
    self->suites = memory_alloc(count, sizeof *self->suites);
    JSON_EACH (item, i, at) {
        problem_suite *suite = &self->suites[self->suite_count++];
        suite->name = checked_name(item, item.node->string);
        json_at body = cJSON_IsString(item.node) ? json_field(at, item.node->valuestring) : item;
        if (!cJSON_IsObject(body.node))
            json_mistake(item, "expected an object, or the name of a suite that is one");
        read_suite(self, body, suite, defaults);
    }
}

static void read_curve(json_at at, problem_scoring *rule)
{
    json_array(at, 2, PROBLEM_MAX_CURVE_POINTS);
    JSON_EACH (point, i, at) {
        if (!json_array(point, 2, 2))
            return;
        double time_us = json_number(json_child(point, point.node->child, 0), 1e-3, 1e9);
        double score = json_number(json_child(point, point.node->child->next, 1), 0, 1000);
        size_t slot = rule->point_count++;
        for (; slot > 0 && rule->times_us[slot - 1] >= time_us; slot--) {
            if (rule->times_us[slot - 1] == time_us)
                json_mistake(point, "the time %g is given twice", time_us);
            rule->times_us[slot] = rule->times_us[slot - 1];
            rule->scores[slot] = rule->scores[slot - 1];
        }
        rule->times_us[slot] = time_us;
        rule->scores[slot] = score;
    }
}

static void read_scorings(problem *self, json_at at)
{
    self->scorings = memory_alloc(json_array(at, 0, MAX_SCORINGS), sizeof *self->scorings);
    JSON_EACH (item, i, at) {
        problem_scoring *rule = &self->scorings[self->scoring_count++];
        json_object(item, "device curve evict", 3);
        rule->device = json_string(json_field(item, "device"));
        rule->evict = !json_present(json_field(item, "evict")) || read_flag(item, "evict");
        if (json_present(json_field(item, "curve")))
            read_curve(json_field(item, "curve"), rule);
    }
}

static void read_python(problem *self, json_at at)
{
    CLEANUP(text_list_free) text_list names = {0}, outputs = {0};
    problem_name_arguments(self, &names, &outputs);
    self->python.has_open_rules = self->has_python_reference;
    problem_python_read(at, &names, &outputs, &self->python);
}

static const char *read_work(problem *self, json_at at)
{
    return json_present(at) || !self->has_python_reference ? read_expression(self, at) : NULL;
}

static problem *read_problem(cJSON *document, bool has_python_reference, errmsg *error)
{
    CLEANUP(problem_free_at) problem *self = memory_alloc(1, sizeof *self);
    self->document = document;
    self->has_python_reference = has_python_reference;
    json_at root = json_root(document, error);
    json_format(root, 1);
    json_object(
        root, "format name title arguments rows flops bytes suites scoring python " INHERITED, 14);
    self->name = checked_name(json_field(root, "name"), json_string(json_field(root, "name")));
    json_at title = json_field(root, "title");
    self->title = json_present(title) || !has_python_reference ? json_string(title) : self->name;
    read_arguments(self, json_field(root, "arguments"));
    self->rows = read_work(self, json_field(root, "rows"));
    self->flops = read_work(self, json_field(root, "flops"));
    self->bytes = read_work(self, json_field(root, "bytes"));
    read_suites(self, root);
    if (json_present(json_field(root, "scoring")))
        read_scorings(self, json_field(root, "scoring"));
    read_python(self, json_field(root, "python"));
    return errmsg_is_set(error) ? NULL : TAKE(self);
}

problem *problem_from_json(cJSON *document, errmsg *error)
{
    return read_problem(document, false, error);
}

problem *problem_from_json_with_python(cJSON *document, errmsg *error)
{
    return read_problem(document, true, error);
}
