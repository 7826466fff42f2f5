#include "emulator/cuda/runtime/async.h"

#include <stdlib.h>
#include <string.h>

#include "emulator/cuda/runtime/access.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/schedule.h"

typedef struct {
    void *to;
    char data[16];
    size_t bytes, batch;
    const void *return_address;
} async_copy;

typedef struct async_queue {
    size_t committed, count, capacity;
    async_copy items[];
} async_queue;

static async_queue *queue_with_room(void)
{
    async_queue *queue = running.thread->copies;
    if (queue && queue->count < queue->capacity)
        return queue;
    async_queue grown = queue ? *queue : (async_queue){0};
    grown.capacity = grown.capacity * 2 + 8;
    queue = report_unless_allocated(
        realloc(queue, sizeof grown + grown.capacity * sizeof *queue->items));
    *queue = grown;
    return running.thread->copies = queue;
}

void kjemu_async_copy(void *to, const void *from, size_t bytes, size_t zero_bytes)
{
    const void *caller = __builtin_return_address(0);
    if ((bytes != 4 && bytes != 8 && bytes != 16) || zero_bytes > bytes || !kjemu_is_shared(to))
        report_fault(
            "makes an invalid asynchronous copy: it must be of 4, 8 or 16 bytes, to shared "
            "memory");
    size_t read_bytes = bytes - zero_bytes;
    if ((uintptr_t)to % bytes || (read_bytes && (uintptr_t)from % bytes))
        report_fault(
            "makes a misaligned asynchronous copy: both addresses must be multiples of %zu", bytes);
    access_check(from, read_bytes, false, caller);
    access_check(to, bytes, true, caller);
    async_queue *queue = queue_with_room();
    async_copy *copy = &queue->items[queue->count++];
    *copy = (async_copy){to, {0}, bytes, queue->committed, caller};
    memcpy(copy->data, from, read_bytes);
    memset(to, REGION_POISON, bytes);
}

void kjemu_async_commit(void)
{
    queue_with_room()->committed++;
}

void kjemu_async_wait(size_t batches_left)
{
    async_queue *queue = queue_with_room();
    size_t landed = 0;
    for (; landed < queue->count && queue->items[landed].batch + batches_left < queue->committed;
         landed++) {
        const async_copy *copy = &queue->items[landed];
        access_check(copy->to, copy->bytes, true, copy->return_address);
        memcpy(copy->to, copy->data, copy->bytes);
    }
    queue->count -= landed;
    memmove(queue->items, queue->items + landed, queue->count * sizeof *queue->items);
}

void async_end_thread(void)
{
    async_queue *queue = running.thread->copies;
    for (size_t i = 0; queue && i < queue->count; i++)
        memcpy(queue->items[i].to, queue->items[i].data, queue->items[i].bytes);
    free(queue);
}
