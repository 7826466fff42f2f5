#include "cli/commands/watch.h"

#include <sodium.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/commands/gather.h"

enum { LOOK_EVERY_US = 150000 };

/* A file that cannot be read is a state too, so that its return is noticed. */
static watch_state look(const watch *self)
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
    watch_state state;
    crypto_generichash(state.digest, sizeof state.digest, (const uint8_t *)seen.data, seen.size,
                       NULL, 0);
    return state;
}

static bool same(const watch_state *a, const watch_state *b)
{
    return memcmp(a->digest, b->digest, sizeof a->digest) == 0;
}

watch watch_start(char *const *paths, int count, const job_limits *limits, const char *language)
{
    watch self = {.paths = paths, .count = count, .limits = limits, .language = language};
    self.last = look(&self);
    return self;
}

void watch_wait(watch *self)
{
    watch_state now = look(self), before;
    do {
        usleep(LOOK_EVERY_US);
        before = now;
        now = look(self);
    } while (same(&now, &self->last) || !same(&now, &before));
    self->last = now;
}
