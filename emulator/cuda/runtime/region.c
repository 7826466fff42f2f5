#include "emulator/cuda/runtime/region.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "emulator/cuda/runtime/fibre.h"

#define HALF_SPAN ((size_t)1 << (REGION_SPAN_BITS - 1))
#define RESERVED (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

/* Scratch space is often sized for the largest case, and should cost no memory until it is used. */
enum { MOST_POISONED_BYTES = 32 << 20 };

/* The low half of a shared variable's address is the middle of a window of its own. The first
 * window is left empty. */
enum { SHARED_WINDOW_BITS = 20 };

region regions[REGION_MAX_COUNT];
char *region_arena;
size_t region_count;

bool region_start(void)
{
    /* Some aarch64 kernels give a process only 512 GB. */
    for (region_count = REGION_MAX_COUNT; region_count >= 32; region_count /= 2) {
        size_t bytes = (region_count << REGION_SPAN_BITS) + HALF_SPAN;
        char *start = mmap(NULL, bytes, PROT_NONE, RESERVED, -1, 0);
        region_arena = start + -(uintptr_t)start % HALF_SPAN;
        if (start != MAP_FAILED)
            return true;
    }
    return false;
}

/* In turn, so that a freed one stays recognisable for as long as it can. */
static region *next_vacant(void)
{
    static size_t last;
    for (size_t tried = 0; tried < region_count; tried++) {
        last = (last + 1) % region_count;
        if (regions[last].kind <= REGION_FREED)
            return &regions[last];
    }
    report_unsupported("more than %zu buffers and shared variables at once", region_count);
}

static char *middle_of(size_t index)
{
    return region_arena + (index << REGION_SPAN_BITS) + HALF_SPAN;
}

void *kjemu_shared_pointer(uint32_t address)
{
    size_t index = (size_t)(address >> SHARED_WINDOW_BITS) - 1;
    if (index >= region_count || regions[index].kind != REGION_SHARED)
        report_fault("uses 0x%x as an address in shared memory, and it is far from every variable: "
                     "start from __cvta_generic_to_shared()",
                     address);
    return middle_of(index) + address;
}

region *region_create(region_kind kind, const char *name, size_t bytes)
{
    region *self = next_vacant();
    size_t index = (size_t)(self - regions);
    char *start = middle_of(index);
    if (kind == REGION_SHARED)
        start += (2 * index + 3) << (SHARED_WINDOW_BITS - 1);
    if (bytes > HALF_SPAN || mprotect(start, bytes, PROT_READ | PROT_WRITE) != 0)
        report_unsupported("a buffer of %zu bytes", bytes);
    *self = (region){.start = start, .bytes = bytes, .kind = kind};
    self->unchecked_bytes[false] = kind == REGION_SHARED ? 0 : bytes;
    self->unchecked_bytes[true] = kind == REGION_SHARED || kind == REGION_INPUT ? 0 : bytes;
    snprintf(self->name, sizeof self->name, "%s", name);
    return self;
}

void region_free(region *self)
{
    if (self->bytes &&
        mmap(self->start, self->bytes, PROT_NONE, RESERVED | MAP_FIXED, -1, 0) == MAP_FAILED)
        report_unsupported("freeing %s on this host (%m)", self->name);
    self->kind = REGION_FREED;
    self->unchecked_bytes[false] = self->unchecked_bytes[true] = 0;
}

void *kjemu_allocate(kjemu_memory kind, size_t bytes)
{
    if (bytes == 0)
        return NULL;
    char name[sizeof(phrase) + 32];
    snprintf(name, sizeof name, "the buffer allocated%s", report_line(NULL).text);
    region *self = region_create(kind == KJEMU_DEVICE ? REGION_DEVICE : REGION_MAPPED, name, bytes);
    self->unchecked_bytes[false] = 0; /* to notice reads of what was never written */
    return memset(self->start, REGION_POISON,
                  bytes < MOST_POISONED_BYTES ? bytes : MOST_POISONED_BYTES);
}

void kjemu_free(void *start)
{
    if (!start)
        return;
    region *self = region_of(start);
    if (!self || self->start != start || self->kind == REGION_SHARED)
        report_fault("frees an address that no CUDA allocation gave");
    if (self->kind == REGION_FREED)
        report_fault("frees %s a second time", self->name);
    if (self->is_argument)
        report_fault("frees %s, which belongs to the judge", self->name);
    region_free(self);
}

phrase region_place(const region *place, ptrdiff_t offset)
{
    ptrdiff_t element = (ptrdiff_t)place->element_bytes;
    bool is_whole = element && offset % element == 0;
    phrase name;
    snprintf(name.text, sizeof name.text, "%s %td of %s", is_whole ? "element" : "byte",
             is_whole ? offset / element : offset, place->name);
    return name;
}

bool kjemu_is_shared(const void *address)
{
    return region_of(address) && region_of(address)->kind == REGION_SHARED;
}

bool kjemu_is_global(const void *address)
{
    return region_of(address) && !kjemu_is_shared(address);
}

bool kjemu_is_local(const void *address)
{
    return fibre_owns(address);
}
