#include "judged/device/evict.h"

#include "common/parallel.h"

enum { LINE = 64, BYTES_PER_TASK = 4 << 20 };

#if defined(__x86_64__)
#include <cpuid.h>

static int has_unordered_flush;

/* Once only: on a virtual machine cpuid traps to the host. */
__attribute__((constructor)) static void detect_flush(void)
{
    unsigned a, b, c, d;
    has_unordered_flush = __get_cpuid_count(7, 0, &a, &b, &c, &d) && (b & bit_CLFLUSHOPT);
}

static inline void flush_line(const char *line)
{
    if (has_unordered_flush)
        __asm__ volatile("clflushopt %0" : : "m"(*line));
    else
        __asm__ volatile("clflush %0" : : "m"(*line));
}

#define FENCE "mfence"
#else
static inline void flush_line(const char *line)
{
    __asm__ volatile("dc civac, %0" : : "r"(line));
}

#define FENCE "dsb sy"
#endif

void evict_range(const void *start, size_t size)
{
    __asm__ volatile(FENCE : : : "memory");
    for (size_t offset = 0; offset < size; offset += LINE)
        flush_line((const char *)start + offset);
    __asm__ volatile(FENCE : : : "memory");
}

static void evict_part(void *start, int64_t begin, int64_t end)
{
    evict_range((const char *)start + begin, (size_t)(end - begin));
}

void evict_in_parallel(const void *start, size_t size)
{
    parallel_for((int64_t)size, BYTES_PER_TASK, evict_part, (void *)start);
}
