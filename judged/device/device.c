#include "judged/device/device.h"

#include <string.h>

#include "judged/device/cards.h"
#include "judged/device/cores.h"

enum { MAX_INDEX_DIGITS = 3 };

/* The most preferred first. The last two are on every host. */
static const device_kind kinds[] = {
    {"cuda", CLOCK_KIND_DEVICE, "full", "cuda triton tilelang", PROBLEM_TORCH_BASELINE,
     &vendor_cuda},
    {"maca", CLOCK_KIND_DEVICE, "full", "cuda triton tilelang", PROBLEM_TORCH_BASELINE,
     &vendor_maca},
    {"ascend", CLOCK_KIND_DEVICE, "full", "ascendc triton tilelang", PROBLEM_TORCH_BASELINE,
     &vendor_ascend},
    {"cpu", CLOCK_KIND_OUTSIDE, "small", "c cpp tilelang", "baseline.c", NULL},
    {"emu", CLOCK_KIND_NONE, "tiny", "cuda triton tilelang", PROBLEM_TORCH_BASELINE, NULL},
};

enum { CPU = COUNT_OF(kinds) - 2, EMU };

typedef struct {
    device *devices;
    size_t count;
    errmsg why_none;
} roster;

static const roster *roster_of(const device_kind *kind)
{
    static roster rosters[COUNT_OF(kinds)];
    roster *self = &rosters[kind - kinds];
    if (self->devices)
        return self;
    const card_facts *cards = NULL;
    self->count = kind->maker ? cards_list(kind->name, kind->maker, &cards, &self->why_none) : 1;
    self->devices = memory_alloc(self->count + 1, sizeof *self->devices);
    for (size_t i = 0; i < self->count; i++)
        self->devices[i] =
            kind->maker
                ? (device){text_format("%s:%zu", kind->name, i), kind, cards[i].model, &cards[i]}
                : (device){kind->name, kind, kind == &kinds[CPU] ? cores_model() : "emulator",
                           NULL};
    return self;
}

const device_kind *device_kind_at(size_t index)
{
    return index < COUNT_OF(kinds) ? &kinds[index] : NULL;
}

static bool is_name_for(const char *name, const device_kind *kind)
{
    if (!text_starts_with(name, kind->name))
        return false;
    const char *rest = name + strlen(kind->name);
    if (!kind->maker || *rest != ':')
        return !kind->maker && !*rest;
    size_t digits = strspn(++rest, "0123456789");
    return digits > 0 && digits <= MAX_INDEX_DIGITS && !rest[digits];
}

const device_kind *device_kind_of(const char *name, errmsg *error)
{
    CLEANUP(buffer_free) buffer forms = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (is_name_for(name, &kinds[i]))
            return &kinds[i];
        buffer_printf(&forms, "%s%s%s", i ? ", " : "", kinds[i].name, kinds[i].maker ? ":N" : "");
    }
    errmsg_set(error, "unknown device '%.64s'; a device is one of %s", name, forms.data);
    return NULL;
}

const device *device_cpu(void)
{
    return roster_of(&kinds[CPU])->devices;
}

const device *device_at(size_t index)
{
    if (index-- == 0)
        return device_cpu();
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const roster *own = roster_of(&kinds[i]);
        if (i == CPU)
            continue;
        if (index < own->count)
            return &own->devices[index];
        index -= own->count;
    }
    return NULL;
}

const device *device_find(const char *name, errmsg *error)
{
    const device_kind *kind = device_kind_of(name, error);
    if (!kind) {
        errmsg_set(error, "unknown device '%.64s'; this host has cpu", name);
        for (size_t i = 1; device_at(i); i++)
            errmsg_set(error, "%s, %s", error->text, device_at(i)->name);
        return NULL;
    }
    const roster *own = roster_of(kind);
    for (size_t i = 0; i < own->count; i++) {
        if (text_equal(own->devices[i].name, name))
            return &own->devices[i];
    }
    if (own->count == 0)
        errmsg_set(error, "this host has no %s: %s", name, own->why_none.text);
    else
        errmsg_set(error, "this host has no %s: the last card that %s leaves visible is %s", name,
                   kind->maker->selector, own->devices[own->count - 1].name);
    return NULL;
}

const device *device_for_language(const char *language_name, errmsg *error)
{
    errmsg_set(error, "no device runs %s", language_name);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!text_among(language_name, kinds[i].languages))
            continue;
        const roster *own = roster_of(&kinds[i]);
        if (own->count > 0)
            return own->devices;
        errmsg_set(error, "this host cannot run %s: %s", language_name, own->why_none.text);
    }
    return NULL;
}

bool device_assume(const char *name, const char *model, device *assumed, errmsg *error)
{
    *assumed = (device){name, device_kind_of(name, error), model, NULL};
    return assumed->kind;
}

const char *device_clock_name(const device *self)
{
    static const char *const names[] = {[CLOCK_KIND_OUTSIDE] = "outside",
                                        [CLOCK_KIND_DEVICE] = "device",
                                        [CLOCK_KIND_NONE] = "none"};
    return names[self->kind->clock];
}

const char *device_timing_method(const device *self, const char *timing)
{
    if (self->kind->clock == CLOCK_KIND_DEVICE)
        return text_equal(timing, "events") ? "events-1" : "activity-1";
    return self->kind->clock == CLOCK_KIND_OUTSIDE ? "outside-1" : "none";
}

const char *device_problem_version(const device *self, const problem *target)
{
    return self->kind->maker ? target->accelerator_version : target->version;
}

cJSON *device_describe(const device *self)
{
    CLEANUP(text_list_free) text_list names = {0};
    text_list_add_words(&names, self->kind->languages);
    cJSON *object = cJSON_CreateObject();
    json_add_text(object, "name", self->name);
    json_add_text(object, "model", self->model);
    json_add_text(object, "clock", device_clock_name(self));
    cJSON_AddItemToObject(object, "languages",
                          cJSON_CreateStringArray((const char **)names.items, (int)names.count));
    json_add_text(object, "timing_method", device_timing_method(self, NULL));
    json_add_text(object, "architecture", self->card ? self->card->architecture : NULL);
    return object;
}
