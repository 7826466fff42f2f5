#include "judged/reference/process.h"

#include "judged/reference/card.h"

typedef struct {
    reference base;
    recipe_order build;
    reference_order order;
    reference_channel channel;
    case_facts *facts;
    bool *failed_in_hidden;
} reference_process;

static bool describe(reference *base, instance **cases, size_t *count, outcome *result)
{
    reference_process *self = (reference_process *)base;
    AUTO_JSON cJSON *request = request_to_plan(&self->order, *cases, *count);
    self->facts->document =
        channel_ask(&self->channel, request, NULL, 0, self->failed_in_hidden, result);
    if (!self->facts->document)
        return false;
    free(*cases);
    if (!reply_read_cases(self->facts, cases, count, &result->message))
        return false;
    for (instance *subject = *cases; subject < *cases + *count; subject++) {
        bool hidden = subject->spec->hidden;
        subject->problem = self->build.target;
        subject->key =
            instance_key(subject->spec, hidden ? self->order.hidden_seed : self->order.seed);
    }
    return true;
}

static bool try_card(reference *base, const instance *cases, size_t count)
{
    (void)cases, (void)count;
    reference_process *self = (reference_process *)base;
    return card_can_share(&self->channel, &self->build);
}

static int share(reference *base, tensor_set *memory, bool evict, outcome *result)
{
    reference_process *self = (reference_process *)base;
    return card_share(&self->channel, self->build.host, memory, evict, result);
}

static cJSON *ask_about_call(reference *base, const char *step, const tensor_set *memory,
                             const shared_memory *outputs, outcome *result)
{
    return card_ask(&((reference_process *)base)->channel,
                    request_for_call(step, memory->subject, memory->offsets), memory, outputs,
                    result);
}

static bool prepare(reference *base, tensor_set *memory, const shared_memory *outputs,
                    outcome *result)
{
    AUTO_JSON cJSON *reply = ask_about_call(base, "prepare", memory, outputs, result);
    return reply;
}

/* Every element of every call is compared. */
static bool check(reference *base, tensor_set *memory, const shared_memory *outputs, bool in_full,
                  kj_random *secret, outcome *result)
{
    (void)in_full, (void)secret;
    AUTO_JSON cJSON *reply = ask_about_call(base, "check", memory, outputs, result);
    if (!reply || cJSON_IsTrue(json_get(reply, "passed")))
        return reply;
    AUTO_FREE char *message =
        reply_read_rejection(json_get(reply, "rejection"), memory->subject, &result->message);
    return message && REJECT(result, VERDICT_WRONG_ANSWER, "%s", message);
}

static void end(reference *base)
{
    channel_close(&((reference_process *)base)->channel);
    free(base);
}

reference *reference_of_process(const recipe_order *build, const reference_order *order,
                                case_facts *facts, bool *failed_in_hidden, errmsg *error)
{
    reference_process *self = memory_alloc(1, sizeof *self);
    *self = (reference_process){.base = {describe, try_card, share, prepare, check, end},
                                .build = *build,
                                .order = *order,
                                .facts = facts};
    self->failed_in_hidden = failed_in_hidden;
    if (channel_open(&self->channel, build, order->only_case, error))
        return &self->base;
    end(&self->base);
    return NULL;
}
