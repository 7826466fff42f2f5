#include "judged/device/cards.h"

#include <libgen.h>
#include <stdio.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"

enum { MAX_LISTING_BYTES = 1 << 20 };

static char *library_path(const device_kind *maker, const char *first)
{
    CLEANUP(text_list_free) text_list folders = {0};
    if (first && *first)
        text_list_add(&folders, "%s", first);
    maker->list_library_folders(&folders);
    buffer setting = {0};
    buffer_printf(&setting, "LD_LIBRARY_PATH=");
    for (size_t i = 0; i < folders.count; i++)
        buffer_printf(&setting, "%s%s", i ? ":" : "", folders.items[i]);
    return setting.data;
}

void cards_add_runner_command(const device_kind *maker, text_list *command)
{
    AUTO_FREE char *setting = library_path(maker, getenv("LD_LIBRARY_PATH"));
    text_list_add(command, "/usr/bin/env");
    text_list_add(command, "%s", setting);
    text_list_add(command, "%s/kjudge-runner", file_home());
    text_list_add(command, "%s", maker->name);
}

/* Not in a sandbox, where a driver's set-user-id helper could not create its nodes on first use. */
static bool ask_runner(const device_kind *maker, buffer *listing, errmsg *error)
{
    CLEANUP(text_list_free) text_list command = {0};
    cards_add_runner_command(maker, &command);
    int status = process_ask(&command, MAX_LISTING_BYTES, listing, error);
    if (status >= 0)
        errmsg_set(error, "its driver crashed or hung");
    return status >= 0;
}

static void take_field(char **rest, char *field)
{
    const char *value = strsep(rest, "\t");
    snprintf(field, CARD_FIELD_BYTES, "%s", value ? value : "");
}

size_t cards_find(const device_kind *maker, const device **devices, errmsg *why_none)
{
    CLEANUP(buffer_free) buffer listing = {0};
    if (!ask_runner(maker, &listing, why_none))
        return 0;
    card_facts *found = NULL;
    size_t count = 0;
    for (char *rest = listing.data, *line; (line = strsep(&rest, "\n"));) {
        if (text_starts_with(line, CARD_FAILURE))
            errmsg_set(why_none, "%s", line + strlen(CARD_FAILURE));
        if (!text_equal(strsep(&line, "\t"), CARD_LINE))
            continue;
        found = memory_resize(found, ++count, sizeof *found);
#define X(field) take_field(&line, found[count - 1].field);
        CARD_FIELDS(X)
#undef X
    }
    device *named = count ? memory_alloc(count, sizeof *named) : NULL;
    for (size_t i = 0; i < count; i++)
        named[i] = (device){.name = text_format("%s:%zu", maker->name, i),
                            .kind = maker,
                            .model = found[i].model,
                            .card = &found[i]};
    *devices = named;
    return count;
}

void cards_set_library_path(const device_kind *maker, const char *first, text_list *environment)
{
    AUTO_FREE char *setting = library_path(maker, first);
    text_list_add(environment, "%s", setting);
}

void cards_expose(const device_kind *maker, const card_facts *card, card_use use,
                  sandbox_view *view)
{
    view->has_driver = true;
    text_list_add_words(&view->nodes, card->nodes);
    text_list_add(&view->environment, CARD_VARIABLE "=%s", card->identity);
    if (!maker->numbers_by_nodes || use.is_unconfined)
        text_list_add(&view->environment, "%s=%s", maker->selector, card->selector);
    AUTO_FREE char *driver = text_copy(card->driver);
    cards_set_library_path(maker, dirname(driver), &view->environment);
    maker->add_to_view(card, view);

    CLEANUP(text_list_free) text_list tracers = {0};
    if (use.keeps_records && maker->list_tracers)
        maker->list_tracers(&tracers);
    if (tracers.count > 0)
        text_list_add(&view->environment, VIEW_PRELOAD "=%s", tracers.items[0]);
}
