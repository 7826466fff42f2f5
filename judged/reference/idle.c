#include "judged/reference/idle.h"

#include <string.h>

#include "common/memory.h"

static reference_sandbox waiting[4]; /* the oldest first */
static size_t count;

static reference_sandbox take_at(size_t index)
{
    reference_sandbox taken = waiting[index];
    memmove(waiting + index, waiting + index + 1, (--count - index) * sizeof *waiting);
    return taken;
}

bool idle_take(reference_sandbox *wanted)
{
    for (size_t i = 0; i < count; i++) {
        if (!text_equal(waiting[i].key.hex, wanted->key.hex))
            continue;
        *wanted = take_at(i);
        return true;
    }
    return false;
}

void idle_keep(reference_sandbox kept)
{
    if (count == COUNT_OF(waiting)) {
        reference_sandbox oldest = take_at(0);
        sandbox_free(oldest.box);
        memory_close_at(&oldest.socket);
    }
    waiting[count++] = kept;
}
