#include "judged/device/device.h"

#include <string.h>

#include "vendors.h"

enum { MAX_INDEX_DIGITS = 3 };

/* The most preferred first. */
#define KINDS(X) VENDORS(X) X(cpu) X(emu)

#define X(name) extern const device_kind kind_##name;
KINDS(X)
#undef X
#define X(name) &kind_##name,
static const device_kind *const kinds[] = {KINDS(X)};
#undef X

size_t device_list(const device_kind *kind, const device **found, errmsg *why_none)
{
    static struct {
        bool is_known;
        const device *devices;
        size_t count;
        errmsg why_none;
    } lists[COUNT_OF(kinds)], *list;
    for (list = lists; kinds[list - lists] != kind;)
        list++;
    if (!list->is_known)
        list->count = kind->find(kind, &list->devices, &list->why_none);
    list->is_known = true;
    *found = list->devices;
    if (list->count == 0)
        *why_none = list->why_none;
    return list->count;
}

const device_kind *device_kind_at(size_t index)
{
    return index < COUNT_OF(kinds) ? kinds[index] : NULL;
}

static bool is_name_for(const char *name, const device_kind *kind)
{
    if (!text_starts_with(name, kind->name))
        return false;
    const char *rest = name + strlen(kind->name);
    if (!kind->selector || *rest != ':')
        return !kind->selector && !*rest;
    size_t digits = strspn(++rest, "0123456789");
    return digits > 0 && digits <= MAX_INDEX_DIGITS && !rest[digits];
}

const device_kind *device_kind_of(const char *name, errmsg *error)
{
    CLEANUP(buffer_free) buffer forms = {0};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (is_name_for(name, kinds[i]))
            return kinds[i];
        buffer_printf(&forms, "%s%s%s", i ? ", " : "", kinds[i]->name,
                      kinds[i]->selector ? ":N" : "");
    }
    errmsg_set(error, "unknown device '%.64s'; a device is one of %s", name, forms.data);
    return NULL;
}

bool device_check_name(const char *name, errmsg *error)
{
    return device_kind_of(name, error);
}

const device *device_cpu(void)
{
    const device *found;
    device_list(&kind_cpu, &found, &(errmsg){0});
    return found;
}

const device *device_at(size_t index)
{
    if (index-- == 0)
        return device_cpu();
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const device *found = NULL;
        size_t count = kinds[i] == &kind_cpu ? 0 : device_list(kinds[i], &found, &(errmsg){0});
        if (index < count)
            return &found[index];
        index -= count;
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
    const device *found;
    size_t count = device_list(kind, &found, error);
    for (size_t i = 0; i < count; i++) {
        if (text_equal(found[i].name, name))
            return &found[i];
    }
    if (count == 0)
        errmsg_set(error, "this host has no %s: %s", name, error->text);
    else
        errmsg_set(error, "this host has no %s: the last card that %s leaves visible is %s", name,
                   kind->selector, found[count - 1].name);
    return NULL;
}

void device_list_in_settings(settings *config)
{
    for (size_t i = 0, listed = config->device_count; listed == 0 && device_at(i); i++)
        device_settings_add(&config->devices, &config->device_count, device_at(i)->name);
}

bool device_assume(const char *name, const char *model, device *assumed, errmsg *error)
{
    *assumed = (device){.name = name, .kind = device_kind_of(name, error), .model = model};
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
        return text_equal(timing, "events") ? "events-2" : "activity-2";
    return self->kind->clock == CLOCK_KIND_OUTSIDE ? "outside-2" : "none";
}

cJSON *device_describe(const device *self, const char *languages)
{
    CLEANUP(text_list_free) text_list names = {0};
    text_list_add_words(&names, languages);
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
