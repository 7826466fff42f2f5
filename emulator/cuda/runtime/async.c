#include "emulator/cuda/runtime/async.h"

#include <stdlib.h>
#include <string.h>

#include "emulator/cuda/runtime/access.h"
#include "emulator/cuda/runtime/region.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/running.h"

/* A mark has no bytes. */
typedef struct {
    void *to;
    char data[16];
    size_t bytes, batch;
    const void *return_address;
} queued_copy;

typedef struct async_queue {
    size_t committed, count, capacity;
    queued_copy items[];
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

void async_copy(void *to, const void *from, size_t bytes, size_t zero_bytes,
                const void *return_address)
{
    if ((bytes != 4 && bytes != 8 && bytes != 16) || zero_bytes > bytes || !kjemu_is_shared(to))
        report_fault(
            "makes an invalid asynchronous copy: it must be of 4, 8 or 16 bytes, to shared "
            "memory");
    size_t read_bytes = bytes - zero_bytes;
    if ((uintptr_t)to % bytes || (read_bytes && (uintptr_t)from % bytes))
        report_fault(
            "makes a misaligned asynchronous copy: both addresses must be multiples of %zu", bytes);
    access_check(from, read_bytes, false, return_address);
    access_check(to, bytes, true, return_address);
    async_queue *queue = queue_with_room();
    queued_copy *copy = &queue->items[queue->count++];
    *copy = (queued_copy){to, {0}, bytes, queue->committed, return_address};
    memcpy(copy->data, from, read_bytes);
    memset(to, REGION_POISON, bytes);
}

void kjemu_async_copy(void *to, const void *from, size_t bytes, size_t zero_bytes)
{
    async_copy(to, from, bytes, zero_bytes, __builtin_return_address(0));
}

void async_mark(const void *mark)
{
    async_queue *queue = queue_with_room();
    queue->items[queue->count++] = (queued_copy){.to = (void *)mark, .batch = queue->committed};
}

void kjemu_async_commit(void)
{
    queue_with_room()->committed++;
}

static void land_first(async_queue *queue, size_t count)
{
    for (const queued_copy *copy = queue->items; copy < queue->items + count; copy++) {
        access_check(copy->to, copy->bytes, true, copy->return_address);
        memcpy(copy->to, copy->data, copy->bytes);
    }
    queue->count -= count;
    memmove(queue->items, queue->items + count, queue->count * sizeof *queue->items);
}

void kjemu_async_wait(size_t batches_left)
{
    async_queue *queue = queue_with_room();
    size_t due = 0;
    while (due < queue->count && queue->items[due].batch + batches_left < queue->committed)
        due++;
    land_first(queue, due);
}

void async_land_marked(const void *mark)
{
    for (int i = 0; i < running.warp_count * KJEMU_WARP_SIZE; i++) {
        cuda_warp *warp = &running.block->warps[i / KJEMU_WARP_SIZE];
        async_queue *queue = warp->lanes[i % KJEMU_WARP_SIZE].copies;
        size_t due = queue ? queue->count : 0;
        while (due && (queue->items[due - 1].bytes || queue->items[due - 1].to != mark))
            due--;
        if (due)
            land_first(queue, due);
    }
}

void async_end_thread(void)
{
    async_queue *queue = running.thread->copies;
    for (size_t i = 0; queue && i < queue->count; i++)
        memcpy(queue->items[i].to, queue->items[i].data, queue->items[i].bytes);
    free(queue);
    running.thread->copies = NULL;
}
