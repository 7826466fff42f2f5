#include "judged/daemon/pools.h"

#include "common/nearest.h"
#include "judged/build/dialect.h"
#include "judged/build/language.h"

struct fleet {
    const settings *config;
    fleet_listener listener;
    station *stations; /* one for each of the settings' devices */
    job_slot *slots;
    size_t slot_count;
    int64_t *forgiven; /* submissions that have lost one node */
    size_t forgiven_count;
};

#define EACH_STATION(each, self)                                                                   \
    for (station * (each) = (self)->stations;                                                      \
         (each) < (self)->stations + (self)->config->device_count; (each)++)

/* Devices and pools */

station *fleet_station(const fleet *self, size_t index)
{
    return index < self->config->device_count ? &self->stations[index] : NULL;
}

job_slot *fleet_slot(const fleet *self, size_t index)
{
    return index < self->slot_count ? &self->slots[index] : NULL;
}

station *fleet_find(const fleet *self, const char *name, errmsg *error)
{
    EACH_STATION (each, self) {
        if (!name || text_equal(name, each->choices->label))
            return each;
    }
    CLEANUP(buffer_free) buffer labels = {0};
    nearest_name guess = {.typed = name};
    EACH_STATION (each, self) {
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

const station *fleet_pool(const fleet *self, const station *member)
{
    const station *first = self->stations;
    while (!station_matches(first, member))
        first++;
    return first;
}

bool fleet_has_stand_in(const fleet *self, const station *place)
{
    EACH_STATION (each, self) {
        if (each != place && station_in_service(each) && station_matches(each, place))
            return true;
    }
    return false;
}

cJSON *fleet_describe(const fleet *self, const station *place, bool for_organiser)
{
    int running = 0;
    for (size_t i = 0; i < self->slot_count; i++)
        running += self->slots[i].station == place && self->slots[i].state == SLOT_BUSY;
    const errmsg *reason = errmsg_is_set(&place->withdrawal) ? &place->withdrawal : &place->fault;
    device named = place->device;
    named.name = place->choices->label;
    cJSON *object = device_describe(&named);
    cJSON_DeleteItemFromObjectCaseSensitive(object, "timing_method");
    json_add_text(object, "timing_method", station_timing_method(place));
    json_add_text(object, "device", place->choices->name);
    json_add_text(object, "pool", fleet_pool(self, place)->choices->label);
    json_add_number(object, "slots", place->choices->slots);
    json_add_number(object, "running", running);
    cJSON_AddBoolToObject(object, "in_service", station_in_service(place));
    json_add_text(object, "reason", for_organiser && errmsg_is_set(reason) ? reason->text : NULL);
    return object;
}

/* Planning */

job_request fleet_request(const fleet *self, const station *place, const problem *target)
{
    return (job_request){
        /* Another host's kjudge may be installed elsewhere. */
        .problem = station_is_launched(place) && target->shipped ? target->name : target->folder,
        .problem_version = device_problem_version(&place->device, target),
        .device = place->device.name,
        .assumed = &place->device,
        .timing = place->choices->timing,
        .python = place->choices->python,
        .suite = station_suite(place),
        .limits = self->config->limits,
        .peaks = place->choices->peaks,
    };
}

static bool plan_on(const fleet *self, const station *place, const problem *target,
                    const job_request *asked, job_plan *plan, errmsg *error)
{
    job_request request = fleet_request(self, place, target);
    request.sources = asked->sources;
    request.language = asked->language;
    request.mode = asked->mode;
    request.only_case = asked->only_case;
    return request_plan(&request, target, plan, error);
}

/* TileLang is written either for its C target or for a card, and only the first belongs on cpu. */
static bool suits(const station *place, const language *source, const source_list *sources)
{
    const device_kind *kind = place->device.kind;
    return text_among(source->name, kind->languages) &&
           (!text_equal(source->name, "tilelang") ||
            dialect_targets_c(sources) == (kind == device_cpu()->kind));
}

/* Where no device will take it, the reason of the best one for its language is given. */
static const station *plan_anywhere(const fleet *self, const problem *target,
                                    const job_request *asked, job_plan *plan, errmsg *error)
{
    if (!plan_on(self, self->stations, target, asked, plan, error) && !plan->language)
        return NULL;
    const language *source = plan->language;
    errmsg_set(error, "no device of this server runs %s%s", source->name,
               text_equal(source->name, "tilelang") ? " that is written for this target" : "");
    errmsg *reason = error, later;
    for (size_t i = 0; device_kind_at(i); i++) {
        EACH_STATION (each, self) {
            if (each->device.kind != device_kind_at(i) || fleet_pool(self, each) != each ||
                !suits(each, source, &asked->sources))
                continue;
            if (plan_on(self, each, target, asked, plan, reason))
                return each;
            reason = &later;
        }
    }
    return NULL;
}

const station *fleet_plan(const fleet *self, const problem *target, const job_request *asked,
                          job_plan *plan, errmsg *error)
{
    if (!asked->device)
        return plan_anywhere(self, target, asked, plan, error);
    const station *named = fleet_find(self, asked->device, error);
    return named && plan_on(self, named, target, asked, plan, error) ? fleet_pool(self, named)
                                                                     : NULL;
}

/* For slots */

void fleet_tell_change(fleet *self)
{
    self->listener.on_change(self->listener.context);
}

void fleet_tell_progress(fleet *self, const job_slot *slot)
{
    if (self->listener.on_progress)
        self->listener.on_progress(self->listener.context, slot);
}

static size_t find_loss(const fleet *self, int64_t submission_id)
{
    size_t i = 0;
    while (i < self->forgiven_count && self->forgiven[i] != submission_id)
        i++;
    return i;
}

bool fleet_forgive_loss(fleet *self, int64_t submission_id)
{
    if (find_loss(self, submission_id) < self->forgiven_count)
        return false;
    self->forgiven =
        memory_resize(self->forgiven, self->forgiven_count + 1, sizeof *self->forgiven);
    self->forgiven[self->forgiven_count++] = submission_id;
    return true;
}

void fleet_forget_loss(fleet *self, int64_t submission_id)
{
    size_t i = find_loss(self, submission_id);
    if (i < self->forgiven_count)
        self->forgiven[i] = self->forgiven[--self->forgiven_count];
}

/* Starting and stopping */

static void make_slots(fleet *self, uv_loop_t *loop)
{
    size_t total = 0;
    EACH_STATION (each, self)
        total += (size_t)each->choices->slots;
    self->slots = memory_alloc(total, sizeof *self->slots);
    for (int round = 0; self->slot_count < total; round++) {
        EACH_STATION (each, self) {
            if (round < each->choices->slots)
                slot_init(&self->slots[self->slot_count++], self, each, loop);
        }
    }
}

fleet *fleet_start(uv_loop_t *loop, const settings *config, fleet_listener listener, errmsg *error)
{
    fleet *self = memory_alloc(1, sizeof *self);
    self->config = config;
    self->listener = listener;
    self->stations = memory_alloc(config->device_count, sizeof *self->stations);
    EACH_STATION (each, self) {
        *each = (station){.choices = &config->devices[each - self->stations],
                          .on_change = listener.on_change,
                          .context = listener.context};
        if (!station_prepare(each, error)) {
            fleet_free(self);
            return NULL;
        }
    }
    EACH_STATION (each, self)
        station_start(each, loop);
    make_slots(self, loop);
    return self;
}

void fleet_stop(fleet *self)
{
    EACH_STATION (each, self)
        station_stop(each);
    for (size_t i = 0; i < self->slot_count; i++)
        slot_stop(&self->slots[i]);
}

void fleet_free(fleet *self)
{
    for (size_t i = 0; i < self->slot_count; i++)
        slot_clear(&self->slots[i]);
    EACH_STATION (each, self)
        station_free(each);
    free(self->slots);
    free(self->stations);
    free(self->forgiven);
    free(self);
}
