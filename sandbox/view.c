#include "sandbox/view.h"

void sandbox_view_merge(sandbox_view *self, const sandbox_view *other)
{
    self->root = other->root > self->root ? other->root : self->root;
    self->has_profiler |= other->has_profiler;
    self->has_driver |= other->has_driver;
    self->library_disk_bytes += other->library_disk_bytes;
    text_list_add_all(&self->paths, &other->paths);
    text_list_add_all(&self->withheld, &other->withheld);
    text_list_add_all(&self->environment, &other->environment);
    text_list_add_all(&self->fork_server, &other->fork_server);
    text_list_add_all(&self->nodes, &other->nodes);
}

void sandbox_view_free(sandbox_view *self)
{
    text_list_free(&self->paths);
    text_list_free(&self->withheld);
    text_list_free(&self->environment);
    text_list_free(&self->fork_server);
    text_list_free(&self->nodes);
}
