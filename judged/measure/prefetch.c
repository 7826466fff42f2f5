#include "judged/measure/prefetch.h"

#include "common/parallel.h"

/* Of each area, for later cases. What a kernel that fails never needs still takes time to free. */
enum { MAX_SPARE_BYTES = 128 << 20, SPARE_STEP_BYTES = 4 << 20 };

static void *prepare(void *context)
{
    prefetch *self = context;
    parallel_give_up_when(&self->is_cancelled);
    if (!tensors_open(self->memory, self->first, self->is_timed, &(errmsg){0}))
        return NULL;
    /* The runner gets the memory before the call, so a call that counts must not be drawn yet. */
    if (!self->is_timed || self->first->spec->warmups > 0)
        instance_draw_ahead(self->first);
    for (size_t end = 0; end < MAX_SPARE_BYTES && !self->is_awaited;)
        tensors_fill(self->memory, end += SPARE_STEP_BYTES);
    return NULL;
}

void prefetch_begin(prefetch *self)
{
    self->is_running = pthread_create(&self->thread, NULL, prepare, self) == 0;
}

void prefetch_await(prefetch *self)
{
    self->is_awaited = true;
    if (self->is_running)
        pthread_join(self->thread, NULL);
    self->is_running = false;
}

void prefetch_cancel(prefetch *self)
{
    self->is_cancelled = true;
    prefetch_await(self);
}
