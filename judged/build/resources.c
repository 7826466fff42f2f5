#include "judged/build/resources.h"

#include <ctype.h>
#include <string.h>

#define INFO "ptxas info    : "

enum { MAX_MANGLED_BYTES = 1024, MAX_SHOWN_BYTES = 200, MAX_DIGITS = 9, DEMANGLE_WITHIN_S = 10 };

typedef struct {
    resource_list *list;
    kernel_resources *current; /* until its line of registers */
    bool expects_frame;
} reader;

/* The whole number just before `unit`, or 0. */
static double count_of(const char *line, const char *unit)
{
    const char *end = strstr(line, unit), *start = end;
    while (start && start > line && end - start < MAX_DIGITS && isdigit((unsigned char)start[-1]))
        start--;
    return start == end ? 0 : (double)strtol(start, NULL, 10);
}

static kernel_resources *add_kernel(resource_list *list, const char *name)
{
    if (list->count == RESOURCES_MAX_KERNELS)
        return NULL;
    size_t length = strcspn(name, "'");
    list->items = memory_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count] = (kernel_resources){
        .kernel = text_printable(name, length < MAX_MANGLED_BYTES ? length : MAX_MANGLED_BYTES)};
    return &list->items[list->count++];
}

/* Returns whether the line is one of those that -v adds. */
static bool read_line(reader *self, const char *line)
{
    static const char entry[] = INFO "Compiling entry function '";
    kernel_resources *current = self->current;
    bool is_frame = self->expects_frame && strstr(line, " bytes stack frame");
    self->expects_frame = text_starts_with(line, INFO "Function properties for ");
    if (text_starts_with(line, entry)) {
        self->current = add_kernel(self->list, line + strlen(entry));
    } else if (current && is_frame) {
        current->spill_bytes = count_of(line, " bytes spill stores");
    } else if (current && text_starts_with(line, INFO "Used ")) {
        current->registers = count_of(line, " registers");
        current->shared_bytes = count_of(line, " bytes smem");
        self->current = NULL;
    }
    /* Advice comes as information too, under a number: "(C7510) Potential Performance Loss". */
    return is_frame || (text_starts_with(line, INFO) && line[strlen(INFO)] != '(');
}

void resources_take(buffer *log, resource_list *list)
{
    reader self = {.list = list};
    buffer kept = {0};
    for (size_t at = 0, length; at < log->size; at += length) {
        const char *start = log->data + at, *end = memchr(start, '\n', log->size - at);
        length = end ? (size_t)(end - start) + 1 : log->size - at;
        AUTO_FREE char *line = memory_require(strndup(start, length - (end != NULL)));
        if (!read_line(&self, line))
            buffer_append(&kept, start, length);
    }
    buffer_free(log);
    *log = kept;
}

static bool is_mangled(const kernel_resources *item)
{
    return text_starts_with(item->kernel, "_Z");
}

/* In a sandbox, because a short name can be made to expand without end. */
void resources_demangle(resource_list *list, const confinement *rules)
{
    CLEANUP(text_list_free) text_list command = {0};
    text_list_add_words(&command, "/usr/bin/c++filt --no-params");
    size_t words = command.count;
    for (size_t i = 0; i < list->count; i++) {
        if (is_mangled(&list->items[i]))
            text_list_add(&command, "%s", list->items[i].kernel);
    }
    sandbox_spec spec = {.command = &command,
                         .channel = -1,
                         .view = &(sandbox_view){.root = ROOT_COMPILER},
                         .limits = confinement_limits(rules, 256 << 20),
                         .unconfined = rules->unconfined};
    errmsg unused;
    CLEANUP(sandbox_free_at)
    sandbox *box = command.count > words ? sandbox_start(&spec, &unused) : NULL;
    if (!box || sandbox_wait(box, confinement_deadline(rules, DEMANGLE_WITHIN_S)) != SANDBOX_EXITED)
        return;
    const char *line = buffer_text(sandbox_output(box)), *end;
    for (size_t i = 0; i < list->count && (end = strchr(line, '\n')); i++) {
        if (!is_mangled(&list->items[i]))
            continue;
        free(list->items[i].kernel);
        list->items[i].kernel = text_printable(line, (size_t)(end - line));
        line = end + 1;
    }
}

cJSON *resources_to_json(const resource_list *list)
{
    cJSON *array = list->count ? cJSON_CreateArray() : cJSON_CreateNull();
    for (size_t i = 0; i < list->count; i++) {
        const kernel_resources *item = &list->items[i];
        AUTO_FREE char *name = text_format("%.*s", MAX_SHOWN_BYTES, item->kernel);
        cJSON *object = cJSON_CreateObject();
        json_add_text(object, "kernel", name);
        json_add_number(object, "registers", item->registers);
        json_add_number(object, "spill_bytes", item->spill_bytes);
        json_add_number(object, "shared_bytes", item->shared_bytes);
        cJSON_AddItemToArray(array, object);
    }
    return array;
}

void resources_free(resource_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i].kernel);
    free(list->items);
}
