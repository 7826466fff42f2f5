#include "judged/device/profiler.h"

#include <libgen.h>

#include "common/file.h"
#include "common/memory.h"

static void list_folders(const profiler *self, text_list *folders)
{
    CLEANUP(text_list_free) text_list found = {0};
    const char *named = self->variable ? getenv(self->variable) : NULL;
    if (named && *named)
        file_match(named, self->below_variable, &found);
    if (self->below_root)
        file_match("/", self->below_root, &found);
    for (size_t i = 0; i < found.count; i++) {
        AUTO_FREE char *real = realpath(found.items[i], NULL);
        if (real)
            text_list_add(folders, "%s", real);
    }
}

static char *find_program(const profiler *self, const text_list *folders)
{
    char *path = file_find_program(self->program);
    AUTO_FREE char *pattern = text_format("{.,bin}/%s", self->program);
    for (size_t i = 0; !path && i < folders->count; i++) {
        CLEANUP(text_list_free) text_list found = {0};
        file_match(folders->items[i], pattern, &found);
        path = found.count ? realpath(found.items[0], NULL) : NULL;
    }
    return path;
}

bool profiler_prepare(const profiler *self, text_list *wrapper, sandbox_view *runner_view,
                      errmsg *error)
{
    CLEANUP(sandbox_view_free) sandbox_view view = {.root = ROOT_COMPILER, .has_profiler = true};
    list_folders(self, &view.paths);
    AUTO_FREE char *path = find_program(self, &view.paths);
    if (!path)
        return FAIL(error, "profile mode needs %s, which this host lacks: %s", self->program,
                    self->remedy);
    text_list_add_words(wrapper, "/bin/sh -c");
    text_list_add(wrapper, "%s", self->script);
    text_list_add(wrapper, "%s", path);
    text_list_add(&view.paths, "%s", dirname(path));
    sandbox_view_merge(runner_view, &view);
    return true;
}
