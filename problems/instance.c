#include "problems/instance.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <math.h>

#include "common/parallel.h"
#include "problems/draw.h"

/* Far above any device, and low enough that no sum of sizes overflows. */
static const double max_tensor_bytes = 0x1p44;

const kj_plugin *instance_load_plugin(const char *path, errmsg *error)
{
    /* OpenBLAS reads this as it loads. Its own threads would spin while a kernel is timed. */
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const kj_plugin *plugin = library ? dlsym(library, "kjudge_plugin") : NULL;
    if (!plugin)
        errmsg_set(error, "cannot load the problem's reference: %s", dlerror());
    else if (plugin->version != KJ_PLUGIN_VERSION)
        errmsg_set(error, "the problem's plug-in has version %d, and this kjudge reads version %d",
                   plugin->version, KJ_PLUGIN_VERSION);
    else if (!plugin->reference || !plugin->group_name != !plugin->group_of_row)
        errmsg_set(error, "the problem's plug-in must set reference, and both or neither of "
                          "group_name and group_of_row");
    else
        return plugin;
    return NULL;
}

/* What the plug-in sees. It points into itself, so it is filled in place. */
typedef struct {
    kj_call call;
    kj_entry entries[EXPRESSION_MAX_NAMES + PROBLEM_MAX_ARGUMENTS];
    kj_random fresh, fixed;
} plugin_view;

static const kj_call *view_of(const instance *self, bool to_generate, plugin_view *view)
{
    int count = 0;
    for (; count < self->values.count; count++)
        view->entries[count] =
            (kj_entry){.name = self->values.names[count], .number = self->values.numbers[count]};
    for (int i = 0; i < self->problem->argument_count; i++) {
        const instance_argument *argument = &self->arguments[i];
        void *data = to_generate && argument->drawn ? argument->drawn : argument->data;
        if (data)
            view->entries[count++] = (kj_entry){.name = argument->spec->name, .data = data};
    }
    view->fresh = random_stream(random_subkey(&self->key, "fresh", self->draws));
    view->fixed = random_stream(random_subkey(&self->key, "fixed", 0));
    view->call =
        (kj_call){view->entries, count, &view->fresh, &view->fixed, random_below, parallel_for};
    return &view->call;
}

static bool evaluate_whole(const instance *self, const char *text, int64_t *result, errmsg *error)
{
    double number;
    if (!expression_evaluate(text, &self->values, &number, error))
        return false;
    if (number < 1 || number != floor(number))
        return FAIL(error, "'%s' is %.16g, not a whole number of at least 1", text, number);
    *result = (int64_t)number;
    return true;
}

static bool check_range(const instance_argument *input, errmsg *error)
{
    dtype type = input->spec->type;
    double low = input->draw_parameters[0], high = input->draw_parameters[1];
    if (input->spec->draw == DRAW_NORMAL) {
        double mean = low, deviation = high;
        if (deviation < 0)
            return FAIL(error, "the deviation is negative");
        low = mean - DRAW_MAX_DEVIATIONS * deviation;
        high = mean + DRAW_MAX_DEVIATIONS * deviation;
    }
    if (low > high)
        return FAIL(error, "the low end is above the high end");
    low = fmax(low, input->at_least);
    high = fmax(high, input->at_least);
    if (!dtype_of(type)->is_float && (low != floor(low) || high != floor(high)))
        return FAIL(error, "integers need whole numbers, not %.16g to %.16g", low, high);
    if (low < dtype_of(type)->lowest || high > dtype_of(type)->highest)
        return FAIL(error, "the range does not fit in %s", dtype_of(type)->name);
    return true;
}

static bool evaluate_draw(const instance *self, instance_argument *input, errmsg *error)
{
    const problem_argument *spec = input->spec;
    double *parameters = input->draw_parameters;
    input->at_least = -INFINITY;
    if (!expression_evaluate(spec->draw_parameters[0], &self->values, &parameters[0], error) ||
        !expression_evaluate(spec->draw_parameters[1], &self->values, &parameters[1], error) ||
        (spec->at_least &&
         !expression_evaluate(spec->at_least, &self->values, &input->at_least, error)))
        return false;
    return check_range(input, error);
}

/* Gives the count of elements from the first to the last. */
static bool evaluate_strides(const instance *self, instance_argument *tensor, double *count,
                             errmsg *error)
{
    *count = 1;
    for (int axis = tensor->spec->rank - 1; axis >= 0; axis--) {
        const char *text = tensor->spec->strides[axis];
        double stride = *count;
        if (text && !expression_evaluate(text, &self->values, &stride, error))
            return FAIL(error, ".strides[%d]: %s", axis, error->text);
        if (stride < 0 || stride != floor(stride))
            return FAIL(error, ".strides[%d]: '%s' is %.16g, not a whole number of at least 0",
                        axis, text, stride);
        tensor->strides[axis] = (int64_t)fmin(stride, max_tensor_bytes);
        *count += stride * (double)(tensor->shape[axis] - 1);
    }
    return true;
}

static tolerance tolerance_of(const instance *self, const problem_argument *output)
{
    if (output->has_tolerance)
        return output->tolerance;
    return dtype_of(output->type)->is_float ? self->spec->tolerance : (tolerance){0};
}

/* A failure's message starts with the rest of the field's path. */
static bool evaluate_argument(const instance *self, instance_argument *argument, errmsg *error)
{
    const problem_argument *spec = argument->spec;
    if (spec->role == ROLE_SCALAR) {
        if (!expression_evaluate(spec->name, &self->values, &argument->number, error))
            return FAIL(error, ": %s", error->text);
        argument->integer = (int64_t)argument->number;
        if (spec->type == DTYPE_BOOL)
            return argument->number == 0 || argument->number == 1 ||
                   FAIL(error, ": %s is %.16g, not true or false", spec->name, argument->number);
        return spec->type != DTYPE_INT64 || argument->number == floor(argument->number) ||
               FAIL(error, ": %s is %.16g, not a whole number", spec->name, argument->number);
    }
    for (int axis = 0; axis < spec->rank; axis++) {
        if (!evaluate_whole(self, spec->shape[axis], &argument->shape[axis], error))
            return FAIL(error, ".shape[%d]: %s", axis, error->text);
    }
    double count;
    if (!evaluate_strides(self, argument, &count, error))
        return false;
    double bytes = count * (double)dtype_of(spec->type)->size;
    if (bytes > max_tensor_bytes)
        return FAIL(error, ".shape: %g bytes is over the limit of 16 TB", bytes);
    argument->bytes = (size_t)bytes;
    argument->count = argument->bytes / dtype_of(spec->type)->size;
    argument->allowed = tolerance_of(self, spec);
    if (spec->role == ROLE_OUTPUT && argument->count % (size_t)self->rows != 0)
        return FAIL(error, ".shape: %zu elements do not divide into %" PRId64 " rows",
                    argument->count, self->rows);
    return spec->draw == DRAW_BY_PLUGIN || evaluate_draw(self, argument, error) ||
           FAIL(error, ".draw: %s", error->text);
}

bool instance_evaluate(instance *self, errmsg *error)
{
    const problem *owner = self->problem;
    self->argument_count = owner->argument_count;
    self->rows = 1;
    self->flops = self->bytes = NAN;
    if (owner->rows && !evaluate_whole(self, owner->rows, &self->rows, error))
        return FAIL(error, "rows: %s", error->text);
    self->tensor_bytes = 0;
    for (int i = 0; i < owner->argument_count; i++) {
        self->arguments[i].spec = &owner->arguments[i];
        if (!evaluate_argument(self, &self->arguments[i], error))
            return FAIL(error, "arguments[%d]%s", i, error->text);
        self->tensor_bytes += self->arguments[i].bytes;
    }
    if (owner->flops && !expression_evaluate(owner->flops, &self->values, &self->flops, error))
        return FAIL(error, "flops: %s", error->text);
    if (owner->bytes && !expression_evaluate(owner->bytes, &self->values, &self->bytes, error))
        return FAIL(error, "bytes: %s", error->text);
    if (self->flops < 0)
        return FAIL(error, "flops: it is negative");
    return !owner->bytes || self->bytes > 0 || FAIL(error, "bytes: it is not positive");
}

static double draw_value(const problem_value *value, kj_random *stream)
{
    if (value->choice_count > 0)
        return value->choices[random_below(stream, value->choice_count)];
    int64_t steps = random_below(stream, (value->max - value->min) / value->step + 1);
    return (double)(value->min + steps * value->step);
}

random_key instance_key(const problem_case *spec, uint64_t seed)
{
    random_key root = random_key_from_seed(seed);
    return random_subkey(&root, spec->name, spec->hidden);
}

bool instance_plan(instance *self, const problem *owner, const problem_case *spec,
                   const kj_plugin *plugin, uint64_t seed, errmsg *error)
{
    *self = (instance){.problem = owner,
                       .spec = spec,
                       .plugin = plugin,
                       .key = instance_key(spec, seed),
                       .values.count = spec->value_count};
    random_key values_key = random_subkey(&self->key, "values", 0);
    for (int i = 0; i < spec->value_count; i++) {
        /* By name, since one version of a problem may list them in any order. */
        kj_random stream = random_stream(random_subkey(&values_key, spec->values[i].name, 0));
        self->values.names[i] = spec->values[i].name;
        self->values.numbers[i] = draw_value(&spec->values[i], &stream);
    }
    if (spec->hidden && plugin && plugin->draw_hidden_case) {
        plugin_view view;
        plugin->draw_hidden_case(view_of(self, false, &view));
        for (int i = 0; i < spec->value_count; i++)
            self->values.numbers[i] = view.entries[i].number;
    }
    for (int i = 0; plugin && !plugin->generate && i < owner->argument_count; i++) {
        if (owner->arguments[i].role == ROLE_INPUT && owner->arguments[i].draw == DRAW_BY_PLUGIN)
            return FAIL(error, "arguments[%d]: it has no draw, and the plug-in has no generate", i);
    }
    return instance_evaluate(self, error) || FAIL(error, "%s, in case %s", error->text, spec->name);
}

void instance_draw_ahead(instance *self)
{
    if (self->is_drawn_ahead || !self->plugin)
        return;
    random_key call_key = random_subkey(&self->key, "draw", self->draws + 1);
    for (int i = 0; i < self->problem->argument_count; i++) {
        const instance_argument *input = &self->arguments[i];
        if (input->spec->draw == DRAW_BY_PLUGIN || input->is_drawn_on_card)
            continue;
        random_key key = random_subkey(&call_key, input->spec->name, 0);
        draw_target target = {.type = input->spec->type,
                              .kind = input->spec->draw,
                              .parameters = {input->draw_parameters[0], input->draw_parameters[1]},
                              .at_least = input->at_least,
                              .data = input->drawn,
                              .count = input->count};
        int rank = input->spec->rank;
        if (self->draws == 0 || self->is_drawn_whole || input->bytes <= DRAW_WHOLE_MAX_BYTES)
            draw_whole(&target, &key);
        else
            draw_some_rows(&target, rank > 1 ? (size_t)input->shape[rank - 1] : 0, &key);
    }
    self->is_drawn_ahead = true;
}

void instance_draw(instance *self)
{
    instance_draw_ahead(self);
    self->is_drawn_ahead = false;
    self->draws++;
    plugin_view view;
    if (self->plugin && self->plugin->generate)
        self->plugin->generate(view_of(self, true, &view));
}

void instance_reference(const instance *self, const int64_t *rows, int64_t row_count)
{
    AUTO_FREE int64_t *all = NULL;
    if (!rows) {
        row_count = self->rows;
        rows = all = memory_alloc((size_t)row_count, sizeof *all);
        for (int64_t row = 0; row < row_count; row++)
            all[row] = row;
    }
    for (int i = 0; i < self->argument_count; i++) {
        const instance_argument *tensor = &self->arguments[i];
        if (instance_is_in_place(tensor))
            memcpy(tensor->data, tensor->drawn, tensor->bytes);
    }
    plugin_view view;
    self->plugin->reference(view_of(self, false, &view), rows, row_count);
}

int64_t instance_group_of_row(const instance *self, int64_t row)
{
    plugin_view view;
    return self->plugin->group_of_row(view_of(self, false, &view), row);
}
