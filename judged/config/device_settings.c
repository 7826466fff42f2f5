#include "judged/config/device_settings.h"

#include <string.h>

enum {
    MAX_DEVICES = 1024,
    MAX_SLOTS = 256,
    MAX_LABEL_BYTES = 64,
    MAX_WORDS = 256,
    DEFAULT_SILENCE_S = 60,
    DEFAULT_WAIT_S = 120,
};

device_settings *device_settings_add(device_settings **devices, size_t *count, const char *name)
{
    *devices = memory_resize(*devices, *count + 1, sizeof **devices);
    (*devices)[*count] = (device_settings){.name = text_copy(name),
                                           .label = text_copy(name),
                                           .silence_s = DEFAULT_SILENCE_S,
                                           .wait_s = DEFAULT_WAIT_S};
    return &(*devices)[(*count)++];
}

static char *copy_if_present(json_at at)
{
    return json_present(at) ? text_copy(json_string(at)) : NULL;
}

static void read_label(json_at item, const device_settings *first, device_settings *self)
{
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-.:";
    json_at at = json_field(item, json_present(json_field(item, "label")) ? "label" : "name");
    const char *label = json_string(at);
    if (!*label || *label == '.' || *label == '-' || label[strspn(label, allowed)] ||
        strlen(label) > MAX_LABEL_BYTES)
        json_mistake(at, "a label is a word of up to %d letters, digits and _-.:", MAX_LABEL_BYTES);
    for (const device_settings *other = first; other < self; other++) {
        if (text_equal(other->label, label))
            json_mistake(at, "%s is given twice; give each entry a \"label\" of its own", label);
    }
    free(self->label);
    self->label = text_copy(label);
}

static void read_launcher(json_at at, text_list *words)
{
    if (cJSON_IsArray(at.node)) {
        json_array(at, 1, MAX_WORDS);
        JSON_EACH (word, i, at)
            text_list_add(words, "%s", json_string(word));
        return;
    }
    if (strpbrk(json_string(at), "'\"\\$`;<>\t\n"))
        json_mistake(at, "no shell reads this, so quotes and variables mean nothing; give an array "
                         "of its words");
    text_list_add_words(words, json_string(at));
    if (words->count == 0)
        json_mistake(at, "is empty");
}

static void read_launch(json_at item, device_settings *self)
{
    json_at launcher = json_field(item, "launcher"), program = json_field(item, "program");
    json_at silence = json_field(item, "silence_s"), wait = json_field(item, "wait_s");
    if (json_present(launcher))
        read_launcher(launcher, &self->launcher);
    else if (json_present(program) || json_present(silence) || json_present(wait))
        json_mistake(item, "program, silence_s and wait_s are for a device with a launcher");
    self->program = copy_if_present(program);
    if (json_present(silence))
        self->silence_s = json_number(silence, 1, 86400);
    if (json_present(wait))
        self->wait_s = json_number(wait, 1, 604800);
}

void device_settings_read(json_at at, device_name_check *is_device, device_settings **devices,
                          size_t *count)
{
    json_array(at, 1, MAX_DEVICES);
    JSON_EACH (item, i, at) {
        json_object(item,
                    "name label suite timing python peaks slots launcher program silence_s "
                    "wait_s",
                    11);
        json_at name = json_field(item, "name"), timing = json_field(item, "timing");
        errmsg why;
        if (!is_device(json_string(name), &why))
            json_mistake(name, "%s", why.text);
        device_settings *entry = device_settings_add(devices, count, json_string(name));
        read_label(item, *devices, entry);
        entry->suite = copy_if_present(json_field(item, "suite"));
        entry->python = copy_if_present(json_field(item, "python"));
        if (json_present(timing) && json_choice(timing, "activity events") == 1)
            entry->timing = text_copy("events");
        settings_read_peaks(json_field(item, "peaks"), &entry->peaks);
        if (json_present(json_field(item, "slots")))
            entry->slots = (int)json_integer(json_field(item, "slots"), 1, MAX_SLOTS);
        read_launch(item, entry);
    }
}

void device_settings_free(device_settings *self)
{
    free(self->name);
    free(self->label);
    free(self->suite);
    free(self->timing);
    free(self->python);
    free(self->program);
    text_list_free(&self->launcher);
}
