#include "judged/device/toolkit.h"

#include <libgen.h>

#include "common/file.h"
#include "common/memory.h"

/* A script of the compiler's name may stand on PATH, far from any toolkit. */
static char *whole_at(const toolkit *self, const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(self->holds) && self->holds[i]; i++) {
        CLEANUP(text_list_free) text_list parts = {0};
        file_match(folder, self->holds[i], &parts);
        if (parts.count == 0)
            return NULL;
    }
    return realpath(folder, NULL);
}

static char *find(const toolkit *self)
{
    CLEANUP(text_list_free) text_list variables = {0}, usual = {0};
    text_list_add_words(&variables, self->variables);
    for (size_t i = 0; i < variables.count; i++) {
        const char *folder = getenv(variables.items[i]);
        if (folder && *folder)
            return whole_at(self, folder);
    }
    AUTO_FREE char *program = self->program ? file_find_program(self->program) : NULL;
    char *found = program ? whole_at(self, dirname(dirname(program))) : NULL;
    file_match("/", self->usual, &usual);
    for (size_t i = 0; !found && i < usual.count; i++)
        found = whole_at(self, usual.items[i]);
    return found;
}

const char *toolkit_folder(toolkit *self)
{
    if (!self->folder)
        self->folder = find(self);
    return self->folder;
}

void toolkit_match(toolkit *self, const char *pattern, text_list *paths)
{
    if (toolkit_folder(self))
        file_match(self->folder, pattern, paths);
}

bool toolkit_add_program(toolkit *self, const char *pattern, text_list *command, errmsg *error)
{
    CLEANUP(text_list_free) text_list found = {0};
    toolkit_match(self, pattern, &found);
    if (found.count == 0)
        return FAIL(error, "%s", self->remedy);
    text_list_add(command, "%s", found.items[0]);
    return true;
}

void toolkit_set_path(toolkit *self, const char *pattern, text_list *environment)
{
    CLEANUP(text_list_free) text_list folders = {0};
    CLEANUP(buffer_free) buffer path = {0};
    toolkit_match(self, pattern, &folders);
    for (size_t i = 0; i < folders.count; i++)
        buffer_printf(&path, "%s:", folders.items[i]);
    text_list_add(environment, "PATH=%s/usr/bin:/bin", buffer_text(&path));
}
