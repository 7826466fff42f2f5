#include "judged/reference/plugin_on_card.h"

#include "judged/reference/card.h"
#include "judged/reference/plugin.h"

typedef struct {
    reference base;
    recipe_order build;
    reference_order order;
    reference_channel channel;
    errmsg why_closed;
    bool adjusts;     /* baseline.py does to the drawn inputs what the plug-in would */
    bool has_checked; /* a call, with the plug-in */
} plugin_on_card;

static bool is_read(const instance_argument *tensor)
{
    return tensor->spec->role == ROLE_INPUT || instance_is_in_place(tensor);
}

static int share(reference *base, tensor_set *memory, bool evict, outcome *result)
{
    plugin_on_card *self = (plugin_on_card *)base;
    for (int i = 0; i < memory->subject->argument_count; i++) {
        instance_argument *tensor = &memory->subject->arguments[i];
        tensor->is_drawn_on_card = is_read(tensor) && tensor->spec->draw != DRAW_BY_PLUGIN;
    }
    memory->subject->is_drawn_whole = true;
    return card_share(&self->channel, self->build.host, memory, evict, result);
}

/* The host has no page of an input that is drawn on the card, unless the plug-in has just read or
 * written it. Such an input is drawn on the host from then on. */
static bool move_touched_inputs(tensor_set *memory)
{
    bool has_moved = false;
    for (int i = 0; i < memory->subject->argument_count; i++) {
        instance_argument *tensor = &memory->subject->arguments[i];
        if (tensor->is_drawn_on_card &&
            shared_memory_is_touched(&memory->inputs, memory->input_offsets[i], tensor->bytes)) {
            tensor->is_drawn_on_card = false;
            has_moved = true;
        }
    }
    return has_moved;
}

/* The request lists where the host has, or is to get, each input and output. */
static cJSON *ask(plugin_on_card *self, const char *step, bool with_all_inputs,
                  const tensor_set *memory, const shared_memory *outputs, outcome *result)
{
    const instance *subject = memory->subject;
    cJSON *request = request_for_call(step, subject, memory->offsets);
    cJSON *input_places = cJSON_AddObjectToObject(request, "inputs");
    cJSON *output_places = cJSON_AddObjectToObject(request, "outputs");
    for (int i = 0; i < subject->argument_count; i++) {
        const instance_argument *tensor = &subject->arguments[i];
        if (is_read(tensor) && (with_all_inputs || !tensor->is_drawn_on_card))
            json_add_number(input_places, tensor->spec->name, (double)memory->input_offsets[i]);
        if (tensor->spec->role == ROLE_OUTPUT)
            json_add_number(output_places, tensor->spec->name, (double)memory->offsets[i]);
    }
    return card_ask(&self->channel, request, memory, outputs, result);
}

static bool prepare(reference *base, tensor_set *memory, const shared_memory *outputs,
                    outcome *result)
{
    plugin_on_card *self = (plugin_on_card *)base;
    while (!self->adjusts && move_touched_inputs(memory))
        instance_draw(memory->subject);
    AUTO_JSON cJSON *reply = ask(self, "prepare", false, memory, outputs, result);
    return reply;
}

static bool check_on_host(plugin_on_card *self, tensor_set *memory, const shared_memory *outputs,
                          bool in_full, kj_random *secret, outcome *result)
{
    reference *plugin = reference_of_plugin();
    self->has_checked = true;
    plugin->prepare(plugin, memory, outputs, result);
    AUTO_JSON cJSON *reply = ask(self, "copy_to_host", true, memory, outputs, result);
    bool passed = reply && plugin->check(plugin, memory, outputs, in_full, secret, result);
    for (int i = 0; i < memory->subject->argument_count; i++) {
        const instance_argument *tensor = &memory->subject->arguments[i];
        if (tensor->is_drawn_on_card)
            shared_memory_discard(&memory->inputs, memory->input_offsets[i], tensor->bytes);
    }
    return passed;
}

static bool check(reference *base, tensor_set *memory, const shared_memory *outputs, bool in_full,
                  kj_random *secret, outcome *result)
{
    (void)in_full;
    plugin_on_card *self = (plugin_on_card *)base;
    AUTO_JSON cJSON *reply = ask(self, "check", false, memory, outputs, result);
    if (!reply)
        return false;
    /* Only a spoilt guard zone has words of its own. */
    const char *overrun = json_get_text(json_get(reply, "rejection"), "message");
    if (overrun && *overrun)
        return REJECT(result, VERDICT_WRONG_ANSWER, "%s", overrun);
    bool passed = cJSON_IsTrue(json_get(reply, "passed"));
    return (passed && self->has_checked) ||
           check_on_host(self, memory, outputs, !passed, secret, result);
}

static bool plan_cases(plugin_on_card *self, const instance *cases, size_t count)
{
    AUTO_JSON cJSON *request = request_to_plan(&self->order, cases, count);
    cJSON_ReplaceItemInObject(request, "do", cJSON_CreateString("plan_plugin"));
    const text_list *names = &self->build.target->python.arguments;
    cJSON *each;
    cJSON_ArrayForEach (each, json_get(request, "cases"))
        cJSON_AddItemToObject(
            each, "python_arguments",
            cJSON_CreateStringArray((const char *const *)names->items, (int)names->count));
    outcome result = OUTCOME_UNDECIDED;
    bool is_secret = false;
    AUTO_JSON cJSON *reply = channel_ask(&self->channel, request, NULL, 0, &is_secret, &result);
    self->adjusts = cJSON_IsTrue(json_get(reply, "adjusts"));
    if (!reply)
        errmsg_set(&self->why_closed, "%s",
                   is_secret ? "a hidden case does not fit" : result.message.text);
    return reply;
}

/* Whatever is wrong with the host's PyTorch or with baseline.py, the baseline's runner will say. */
static bool try_card(reference *base, const instance *cases, size_t count)
{
    plugin_on_card *self = (plugin_on_card *)base;
    if (errmsg_is_set(&self->why_closed) || !plan_cases(self, cases, count))
        card_note_host_copies(&self->build, self->why_closed.text);
    else if (card_can_share(&self->channel, &self->build))
        return true;
    channel_close(&self->channel);
    base->prepare = reference_of_plugin()->prepare;
    base->check = reference_of_plugin()->check;
    return false;
}

static void end(reference *base)
{
    channel_close(&((plugin_on_card *)base)->channel);
    free(base);
}

reference *reference_of_plugin_on_card(const recipe_order *build, const reference_order *order)
{
    plugin_on_card *self = memory_alloc(1, sizeof *self);
    *self = (plugin_on_card){.base = {.try_card = try_card,
                                      .share = share,
                                      .prepare = prepare,
                                      .check = check,
                                      .end = end},
                             .build = *build,
                             .order = *order};
    channel_open(&self->channel, build, NULL, &self->why_closed);
    return &self->base;
}
