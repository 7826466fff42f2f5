#include "emulator/cuda/runtime/access.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emulator/cuda/runtime/region.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/running.h"
#include "emulator/cuda/runtime/shared.h"
#include "emulator/cuda/runtime/warp.h"

#define EXPORTED __attribute__((visibility("default")))
#define CALLER __builtin_return_address(0)

typedef struct {
    uintptr_t start, bytes;
} span;

static span library, emulator;

static bool within(span range, const void *address)
{
    return (uintptr_t)address - range.start < range.bytes;
}

/* `data` is a span that comes with an address as its start, and leaves as that address's object. */
static int widen_to_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size;
    span *found = data, whole = {object->dlpi_addr, 0};
    for (int i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_LOAD)
            whole.bytes = object->dlpi_phdr[i].p_vaddr + object->dlpi_phdr[i].p_memsz;
    }
    if (!within(whole, (const void *)found->start))
        return 0;
    *found = whole;
    return 1;
}

void access_allow_library(const void *address)
{
    library = (span){(uintptr_t)address, 0};
    emulator = (span){(uintptr_t)&threadIdx, 0};
    dl_iterate_phdr(widen_to_object, &library);
    dl_iterate_phdr(widen_to_object, &emulator);
}

static const char *verb(bool is_write)
{
    return is_write ? "writes" : "reads";
}

static bool fits(size_t offset, size_t bytes, size_t limit)
{
    return offset < limit && bytes <= limit - offset;
}

static __attribute__((cold, noreturn)) void refuse(const region *place, const char *address,
                                                   size_t bytes, bool is_write)
{
    ptrdiff_t offset = address - place->start;
    if (place->kind == REGION_UNUSED)
        report_fault("%s %zu bytes far outside every buffer", verb(is_write), bytes);
    if (place->kind == REGION_FREED)
        report_fault("%s %s, which %s", verb(is_write), place->name,
                     place->is_argument ? "was an argument of an earlier case" : "has been freed");
    if (fits((size_t)offset, bytes, place->bytes))
        report_fault("writes to %s, which is an input", place->name);
    bool in_elements = place->element_bytes && offset % (ptrdiff_t)place->element_bytes == 0;
    report_fault("%s %zu bytes at %s, %s: it has %zu %s", verb(is_write), bytes,
                 region_place(place, offset).text, offset < 0 ? "before the start" : "past the end",
                 in_elements ? place->bytes / place->element_bytes : place->bytes,
                 in_elements ? "elements" : "bytes");
}

static void check_bounds(const region *place, const char *address, size_t bytes, bool is_write)
{
    if (place->kind <= REGION_FREED ||
        !fits((size_t)(address - place->start), bytes, place->bytes) ||
        (is_write && place->kind == REGION_INPUT))
        refuse(place, address, bytes, is_write);
}

/* A guess from the value: -1 looks the same. */
static void suspect_unwritten(const region *place, const char *address, const void *caller)
{
    if (running.thread && !report_has_hint[HINT_UNWRITTEN_GLOBAL])
        report_hint(HINT_UNWRITTEN_GLOBAL,
                    "%s reads %s%s, which seems never to have been written: new memory is not "
                    "zero, and the emulator starts it as NaN",
                    report_thread(running.thread->number).text,
                    region_place(place, address - place->start).text, report_line(caller).text);
}

static void check_region(const region *place, const char *address, size_t bytes, bool is_write,
                         bool may_race, const void *caller)
{
    check_bounds(place, address, bytes, is_write);
    if (!running.thread && place->kind != REGION_MAPPED)
        report_fault("%s %s, which is device memory: only a kernel or cudaMemcpy can",
                     verb(is_write), place->name);
    if (place->kind == REGION_SHARED)
        shared_record(place, (size_t)(address - place->start), bytes, is_write, may_race, caller);
    else if (!is_write && bytes > 1 && (uint8_t)(address[0] & address[1]) == REGION_POISON)
        suspect_unwritten(place, address, caller);
}

static void check_host_memory(const void *address, size_t bytes, bool is_write)
{
    span arguments = {(uintptr_t)running.kernel->arguments, running.kernel->argument_bytes};
    Dl_info object; /* for the C library's tables; slow, so last */
    if (within(arguments, address) || within(emulator, address) || dladdr(address, &object))
        return;
    if ((uintptr_t)address < 1 << 24)
        report_fault("%s %zu bytes through a null pointer", verb(is_write), bytes);
    const char *overrun = report_best_hint(1U << HINT_ARRAY_INDEX);
    report_fault("%s %zu bytes at an address that is not device memory: it is the host's, or "
                 "outside every buffer%s%s",
                 verb(is_write), bytes, *overrun ? ". Before that, in " : "", overrun);
}

static inline __attribute__((always_inline)) void
check(const char *address, size_t bytes, bool is_write, bool may_race, const void *caller)
{
    const region *place = region_of(address);
    if (!place) {
        if (running.thread && !within(library, address) && !fibre_owns(address))
            check_host_memory(address, bytes, is_write);
        return;
    }
    if (is_write)
        running.idle_polls = 0;
    if (!running.thread ||
        !fits((size_t)(address - place->start), bytes, place->unchecked_bytes[is_write]))
        check_region(place, address, bytes, is_write, may_race, caller);
}

void access_check(const void *address, size_t bytes, bool is_write, const void *return_address)
{
    if (bytes)
        check(address, bytes, is_write, false, return_address);
}

void access_check_transfer(const void *address, size_t bytes, bool is_write)
{
    if (bytes && !address)
        report_fault("%s %zu bytes through a null pointer", verb(is_write), bytes);
    if (bytes && region_of(address))
        check_bounds(region_of(address), address, bytes, is_write);
}

void kjemu_copy(void *to, const void *from, size_t bytes)
{
    access_check_transfer(from, bytes, false);
    access_check_transfer(to, bytes, true);
    memmove(to, from, bytes);
}

void kjemu_fill(void *to, int byte, size_t bytes)
{
    access_check_transfer(to, bytes, true);
    memset(to, byte, bytes);
}

/* Lanes take turns at volatile accesses, which keeps a warp in step as older code expects. */
void access_check_volatile(const void *address, size_t bytes, bool is_write,
                           const void *return_address)
{
    if (!fibre_owns(address))
        kjemu_poll();
    check(address, bytes, is_write, true, return_address);
}

void access_check_alignment(const void *address, size_t alignment)
{
    const region *place = region_of(address);
    if (running.thread && place && (uintptr_t)address % alignment)
        report_fault("makes a misaligned access at %s: the address must be a multiple of %zu",
                     region_place(place, (const char *)address - place->start).text, alignment);
}

static void check_declared_volatile(const void *address, size_t bytes, bool is_write,
                                    const void *caller)
{
    if (running.thread && kjemu_is_shared(address))
        warp_require_usual_size("volatile shared memory");
    access_check_volatile(address, bytes, is_write, caller);
}

void kjemu_atomic(const void *address, size_t bytes)
{
    access_check_alignment(address, bytes);
    access_check_volatile(address, bytes, false, CALLER);
}

void kjemu_atomic_store(void *address, const void *value, size_t bytes)
{
    /* Storing what is there already is how a thread waits, and is no progress. */
    uint64_t idle_polls = memcmp(address, value, bytes) == 0 ? running.idle_polls : 0;
    check(address, bytes, true, true, CALLER);
    running.idle_polls = idle_polls;
    memcpy(address, value, bytes);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the toolchain's names */

#define DEFINE_ACCESSES(bytes)                                                                     \
    EXPORTED void __tsan_read##bytes(void *at)                                                     \
    {                                                                                              \
        check(at, bytes, false, false, CALLER);                                                    \
    }                                                                                              \
    EXPORTED void __tsan_write##bytes(void *at)                                                    \
    {                                                                                              \
        check(at, bytes, true, false, CALLER);                                                     \
    }                                                                                              \
    EXPORTED void __tsan_volatile_read##bytes(void *at)                                            \
    {                                                                                              \
        check_declared_volatile(at, bytes, false, CALLER);                                         \
    }                                                                                              \
    EXPORTED void __tsan_volatile_write##bytes(void *at)                                           \
    {                                                                                              \
        check_declared_volatile(at, bytes, true, CALLER);                                          \
    }

DEFINE_ACCESSES(1)
DEFINE_ACCESSES(2)
DEFINE_ACCESSES(4)
DEFINE_ACCESSES(8)
DEFINE_ACCESSES(16)

EXPORTED void __tsan_read_range(void *at, size_t bytes)
{
    access_check(at, bytes, false, CALLER);
}

EXPORTED void __tsan_write_range(void *at, size_t bytes)
{
    access_check(at, bytes, true, CALLER);
}

/* The C++ library's atomics are turned into calls too. Nothing here runs in parallel. */
#define DEFINE_UPDATE(bits, name, result)                                                          \
    EXPORTED uint##bits##_t __tsan_atomic##bits##_##name(uint##bits##_t *at, uint##bits##_t value) \
    {                                                                                              \
        kjemu_atomic(at, sizeof *at);                                                              \
        uint##bits##_t old = *at, next = (uint##bits##_t)(result);                                 \
        kjemu_atomic_store(at, &next, sizeof *at);                                                 \
        return old;                                                                                \
    }
#define DEFINE_SWAP(bits, name)                                                                    \
    EXPORTED bool __tsan_atomic##bits##_##name(uint##bits##_t *at, uint##bits##_t *expected,       \
                                               uint##bits##_t value)                               \
    {                                                                                              \
        kjemu_atomic(at, sizeof *at);                                                              \
        return __atomic_compare_exchange_n(at, expected, value, false, __ATOMIC_RELAXED,           \
                                           __ATOMIC_RELAXED);                                      \
    }
#define DEFINE_ATOMICS(bits)                                                                       \
    EXPORTED uint##bits##_t __tsan_atomic##bits##_load(const uint##bits##_t *at)                   \
    {                                                                                              \
        kjemu_atomic(at, sizeof *at);                                                              \
        return *at;                                                                                \
    }                                                                                              \
    DEFINE_UPDATE(bits, store, value)                                                              \
    DEFINE_UPDATE(bits, exchange, value)                                                           \
    DEFINE_UPDATE(bits, fetch_add, old + value)                                                    \
    DEFINE_UPDATE(bits, fetch_sub, old - value)                                                    \
    DEFINE_UPDATE(bits, fetch_and, (old & value))                                                  \
    DEFINE_UPDATE(bits, fetch_or, old | value)                                                     \
    DEFINE_UPDATE(bits, fetch_xor, old ^ value)                                                    \
    DEFINE_SWAP(bits, compare_exchange_strong)                                                     \
    DEFINE_SWAP(bits, compare_exchange_weak)

DEFINE_ATOMICS(8)
DEFINE_ATOMICS(16)
DEFINE_ATOMICS(32)
DEFINE_ATOMICS(64)

EXPORTED void __tsan_init(void) {}
EXPORTED void __tsan_vptr_update(void) {}
EXPORTED void __tsan_atomic_thread_fence(void) {}
EXPORTED void __tsan_atomic_signal_fence(void) {}

typedef struct {
    const char *file;
    uint32_t line, column;
    const void *type;
    uint8_t log_alignment;
} type_mismatch;

/* Forming a reference counts too: that is how C++ copies a vector, and GCC checks only once. */
EXPORTED void __ubsan_handle_type_mismatch_v1(const type_mismatch *what, const void *address)
{
    access_check_alignment(address, (size_t)1 << what->log_alignment);
}

typedef struct {
    const char *file;
    uint32_t line, column;
    const struct {
        uint16_t kind, width;
        char name[];
    } * array_type;
} out_of_bounds;

/* Kernels run over a row into the next on purpose too. */
EXPORTED void __ubsan_handle_out_of_bounds(const out_of_bounds *what, uintptr_t index)
{
    if (running.thread && !report_has_hint[HINT_ARRAY_INDEX])
        report_hint(HINT_ARRAY_INDEX, "%s uses index %d%s on an array of type %.100s",
                    report_thread(running.thread->number).text, (int)index,
                    report_line(CALLER).text, what->array_type->name);
}

EXPORTED void __ubsan_handle_shift_out_of_bounds(void)
{
    if (running.thread && !report_has_hint[HINT_WIDE_SHIFT])
        report_hint(HINT_WIDE_SHIFT,
                    "%s shifts by the width of the type or more%s. C++ leaves that undefined: a "
                    "GPU tends to shift every bit out, and this processor does not",
                    report_thread(running.thread->number).text, report_line(CALLER).text);
}

/* The submission is linked with --wrap for each of these. */

EXPORTED void *__wrap_memmove(void *to, const void *from, size_t bytes)
{
    access_check(from, bytes, false, CALLER);
    access_check(to, bytes, true, CALLER);
    return memmove(to, from, bytes);
}

EXPORTED void *__wrap_memcpy(void *, const void *, size_t) __attribute__((alias("__wrap_memmove")));

EXPORTED void *__wrap_memset(void *to, int byte, size_t bytes)
{
    access_check(to, bytes, true, CALLER);
    return memset(to, byte, bytes);
}

EXPORTED void *__wrap_malloc(size_t bytes)
{
    if (running.thread)
        report_unsupported("malloc or new inside a kernel");
    return malloc(bytes);
}

/* operator new and operator new[] */
EXPORTED void *__wrap__Znwm(size_t bytes)
{
    return report_unless_allocated(__wrap_malloc(bytes));
}

EXPORTED void *__wrap__Znam(size_t) __attribute__((alias("__wrap__Znwm")));

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
