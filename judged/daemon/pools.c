#include "judged/daemon/pools.h"

#include "common/nearest.h"
#include "judged/build/language.h"

struct pool_set {
    const settings *config;
    slot_group group;
    node *nodes; /* one for each of the settings' devices */
    job_slot *slots;
    size_t slot_count;
};

#define EACH_NODE(each, self)                                                                      \
    for (node * (each) = (self)->nodes; (each) < (self)->nodes + (self)->config->device_count;     \
         (each)++)

/* Devices and pools */

/* A build holds no card, so a card of this host has the next jobs compile while one is timed. */
static int count_slots(const node *place)
{
    return place->choices->slots ?: place->device.card ? 3 : 1;
}

node *pools_node(const pool_set *self, size_t index)
{
    return index < self->config->device_count ? &self->nodes[index] : NULL;
}

job_slot *pools_slot(const pool_set *self, size_t index)
{
    return index < self->slot_count ? &self->slots[index] : NULL;
}

node *pools_find(const pool_set *self, const char *name, errmsg *error)
{
    EACH_NODE (each, self) {
        if (!name || text_equal(name, each->choices->label))
            return each;
    }
    CLEANUP(buffer_free) buffer labels = {0};
    nearest_name guess = {.typed = name};
    EACH_NODE (each, self) {
        if (text_equal(name, each->choices->name))
            return each;
        buffer_printf(&labels, " %s", each->choices->label);
        nearest_offer(&guess, each->choices->label);
    }
    errmsg_set(error, "unknown device '%.100s'; this server has:%.700s", name ? name : "",
               buffer_text(&labels));
    if (guess.best)
        errmsg_set(error, "%s; did you mean '%s'?", error->text, guess.best);
    return NULL;
}

const node *pools_pool(const pool_set *self, const node *member)
{
    const node *first = self->nodes;
    while (!node_matches(first, member))
        first++;
    return first;
}

cJSON *pools_describe(const pool_set *self, const node *place)
{
    int running = 0;
    for (size_t i = 0; i < self->slot_count; i++)
        running += self->slots[i].node == place && self->slots[i].state == SLOT_BUSY;
    const errmsg *reason = errmsg_is_set(&place->withdrawal) ? &place->withdrawal : &place->fault;
    device named = place->device;
    named.name = place->choices->label;
    AUTO_FREE char *languages = language_names_for(named.kind);
    cJSON *object = device_describe(&named, languages);
    cJSON_DeleteItemFromObjectCaseSensitive(object, "timing_method");
    json_add_text(object, "timing_method", node_timing_method(place));
    json_add_text(object, "device", place->choices->name);
    json_add_text(object, "pool", pools_pool(self, place)->choices->label);
    json_add_number(object, "slots", count_slots(place));
    json_add_number(object, "running", running);
    cJSON_AddBoolToObject(object, "in_service", node_in_service(place));
    cJSON_AddBoolToObject(object, "faulty", node_is_faulty(place));
    json_add_text(object, "reason", errmsg_is_set(reason) ? reason->text : NULL);
    return object;
}

/* Planning */

job_request pools_request(const pool_set *self, const node *place, const problem *target)
{
    return (job_request){
        /* Another host's kjudge may be installed elsewhere. */
        .problem = node_is_launched(place) && target->shipped ? target->name : target->folder,
        .problem_version = request_problem_version(&place->device, target),
        .device = place->device.name,
        .assumed = &place->device,
        .timing = place->choices->timing,
        .python = place->choices->python,
        .suite = node_suite(place),
        .limits = self->config->limits,
        .peaks = place->choices->peaks,
    };
}

static bool plan_on(const pool_set *self, const node *place, const problem *target,
                    const job_request *asked, job_plan *plan, errmsg *error)
{
    job_request request = pools_request(self, place, target);
    request.sources = asked->sources;
    request.language = asked->language;
    request.mode = asked->mode;
    request.only_case = asked->only_case;
    return plan_job(&request, target, plan, error);
}

/* Where no device will take it, the reason of the best one for its language is given. */
static const node *plan_anywhere(const pool_set *self, const problem *target,
                                 const job_request *asked, job_plan *plan, errmsg *error)
{
    if (!plan_on(self, self->nodes, target, asked, plan, error) && !plan->language)
        return NULL;
    const language *source = plan->language;
    errmsg_set(error, "no device of this server runs %s%s", source->name,
               source->target_of ? " that is written for this target" : "");
    errmsg *reason = error, later;
    for (size_t i = 0; device_kind_at(i); i++) {
        EACH_NODE (each, self) {
            if (each->device.kind != device_kind_at(i) || pools_pool(self, each) != each ||
                !language_suits(source, &asked->sources, each->device.kind))
                continue;
            if (plan_on(self, each, target, asked, plan, reason))
                return each;
            reason = &later;
        }
    }
    return NULL;
}

const node *pools_plan(const pool_set *self, const problem *target, const job_request *asked,
                       job_plan *plan, errmsg *error)
{
    if (!asked->device)
        return plan_anywhere(self, target, asked, plan, error);
    const node *named = pools_find(self, asked->device, error);
    return named && plan_on(self, named, target, asked, plan, error) ? pools_pool(self, named)
                                                                     : NULL;
}

/* Starting and stopping */

static void make_slots(pool_set *self, uv_loop_t *loop)
{
    size_t total = 0;
    EACH_NODE (each, self)
        total += (size_t)count_slots(each);
    self->slots = memory_alloc(total, sizeof *self->slots);
    for (int round = 0; self->slot_count < total; round++) {
        EACH_NODE (each, self) {
            if (round < count_slots(each))
                slot_init(&self->slots[self->slot_count++], &self->group, each, loop);
        }
    }
}

pool_set *pools_start(uv_loop_t *loop, const settings *config, slot_listener listener,
                      errmsg *error)
{
    pool_set *self = memory_alloc(1, sizeof *self);
    self->config = config;
    self->nodes = memory_alloc(config->device_count, sizeof *self->nodes);
    self->group = (slot_group){
        .listener = listener, .nodes = self->nodes, .node_count = config->device_count};
    EACH_NODE (each, self) {
        *each = (node){.choices = &config->devices[each - self->nodes],
                       .on_change = listener.on_change,
                       .context = listener.context};
        if (!node_prepare(each, error)) {
            pools_free(self);
            return NULL;
        }
    }
    EACH_NODE (each, self)
        node_start(each, loop);
    make_slots(self, loop);
    return self;
}

void pools_stop(pool_set *self)
{
    EACH_NODE (each, self)
        node_stop(each);
    for (size_t i = 0; i < self->slot_count; i++)
        slot_stop(&self->slots[i]);
}

void pools_free(pool_set *self)
{
    for (size_t i = 0; i < self->slot_count; i++)
        slot_clear(&self->slots[i]);
    EACH_NODE (each, self)
        node_free(each);
    free(self->slots);
    free(self->nodes);
    free(self->group.forgiven);
    free(self);
}
