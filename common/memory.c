#include "common/memory.h"

#include <stdio.h>

#include "common/exit_status.h"

void *memory_require(void *block)
{
    if (!block) {
        fputs("kjudge: out of memory\n", stderr);
        _exit(EXIT_JUDGE_FAILED);
    }
    return block;
}

void *memory_alloc(size_t count, size_t size)
{
    return memory_require(calloc(count ? count : 1, size));
}

void *memory_resize(void *block, size_t count, size_t size)
{
    return memory_require(reallocarray(block, count ? count : 1, size));
}
