#include "cli/commands/watch.h"

#include <string.h>
#include <sys/stat.h>

#include "cli/commands/gather.h"

enum { LOOK_EVERY_US = 150000 };

/* A file that cannot be read is a state too, so that its return is noticed. */
static digest_text look(const watch *self)
{
    CLEANUP(sources_free) source_list sources = {0};
    CLEANUP(buffer_free) buffer seen = {0};
    errmsg error = {""};
    gather_sources(self->paths, self->count, self->limits, self->language, &sources, &error);
    buffer_printf(&seen, "%s\n", error.text);
    for (size_t i = 0; i < sources.count; i++) {
        buffer_printf(&seen, "%s %zu\n", sources.files[i].name, sources.files[i].size);
        buffer_append(&seen, sources.files[i].bytes, sources.files[i].size);
    }
    /* Saving the same bytes asks for another measurement. A folder's own time says nothing, since
     * an editor's scratch files change it. */
    for (int i = 0; i < self->count; i++) {
        struct stat status;
        if (stat(self->paths[i], &status) == 0 && S_ISREG(status.st_mode))
            buffer_append(&seen, &status.st_mtim, sizeof status.st_mtim);
    }
    return digest_of(seen.data, seen.size);
}

static bool same(const digest_text *a, const digest_text *b)
{
    return text_equal(a->hex, b->hex);
}

watch watch_start(char *const *paths, int count, const job_limits *limits, const char *language)
{
    watch self = {.paths = paths, .count = count, .limits = limits, .language = language};
    self.last = look(&self);
    return self;
}

void watch_wait(watch *self)
{
    digest_text now = look(self), before;
    do {
        usleep(LOOK_EVERY_US);
        before = now;
        now = look(self);
    } while (same(&now, &self->last) || !same(&now, &before));
    self->last = now;
}
