#include "problems/python.h"

#include "problems/expression.h"

enum { MAX_NAMES = 256 };

static bool is_listed(const text_list *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        if (text_equal(list->items[i], name))
            return true;
    }
    return false;
}

static void read_list(json_at at, text_list *list)
{
    if (!json_present(at))
        return;
    json_array(at, 1, MAX_NAMES);
    JSON_EACH (item, i, at) {
        if (is_listed(list, json_string(item)))
            json_mistake(item, "%s is given twice", json_string(item));
        text_list_add(list, "%s", json_string(item));
    }
}

static void read_rules(json_at at, problem_python *self)
{
    json_at rules = json_field(at, "rules");
    json_at allowed = json_field(at, "allowed"), forbidden = json_field(at, "forbidden");
    if (json_present(rules))
        self->has_open_rules = json_choice(rules, "strict open") == 1;
    read_list(allowed, &self->allowed);
    read_list(forbidden, &self->forbidden);
    if (self->has_open_rules && json_present(allowed))
        json_mistake(allowed, "the open rules allow all of torch");
    if (!self->has_open_rules && json_present(forbidden))
        json_mistake(forbidden, "only the open rules have such a list");
    JSON_EACH (item, i, allowed) {
        const char *name = json_string(item);
        if (!text_starts_with(name, "torch.") && !text_starts_with(name, "Tensor."))
            json_mistake(item, "expected a name like torch.cumsum or Tensor.item");
    }
}

static void read_arguments(json_at at, const text_list *names, text_list *chosen)
{
    read_list(at, chosen);
    JSON_EACH (item, i, at) {
        if (!is_listed(names, json_string(item)))
            json_mistake(item, "the problem has no argument %s", json_string(item));
    }
}

static void read_entry(json_at at, const text_list *names, const text_list *outputs,
                       problem_python *self)
{
    json_at name = json_field(at, "name"), arguments = json_field(at, "arguments");
    json_object(at, "name arguments", 2);
    self->entry = json_string(name);
    if (!expression_is_name(self->entry) || text_equal(self->entry, "run_kernel"))
        json_mistake(name, "expected a function's name, other than run_kernel");
    json_array(arguments, 1, MAX_NAMES);
    read_arguments(arguments, names, &self->entry_arguments);
    for (size_t i = 0; i < outputs->count; i++) {
        if (is_listed(&self->entry_arguments, outputs->items[i]))
            json_mistake(arguments, "%s is an output, which this entry returns", outputs->items[i]);
    }
}

void problem_python_read(json_at at, const text_list *names, const text_list *outputs,
                         problem_python *self)
{
    json_at arguments = json_field(at, "arguments"), entry = json_field(at, "entry");
    if (json_present(at))
        json_object(at, "rules allowed forbidden arguments entry", 5);
    read_rules(at, self);
    read_arguments(arguments, names, &self->arguments);
    for (size_t i = 0; !json_present(arguments) && i < names->count; i++)
        text_list_add(&self->arguments, "%s", names->items[i]);
    for (size_t i = 0; i < outputs->count; i++) {
        if (!is_listed(&self->arguments, outputs->items[i]))
            json_mistake(arguments, "the output %s is missing", outputs->items[i]);
    }
    if (json_present(entry))
        read_entry(entry, names, outputs, self);
}

void problem_python_free(problem_python *self)
{
    text_list_free(&self->allowed);
    text_list_free(&self->forbidden);
    text_list_free(&self->arguments);
    text_list_free(&self->entry_arguments);
}
