#include "emulator/cuda/runtime/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>

#include "emulator/cuda/runtime/grid.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/running.h"
#include "emulator/cuda/runtime/shared.h"

enum { ARGUMENT_ALIGNMENT = 256 };

typedef struct opt_in {
    struct opt_in *older;
    const void *function;
    size_t bytes;
} opt_in;

static opt_in *opt_ins;
static kjemu_kernel deferred;
static void *deferred_from;
static uint64_t launched;

uint64_t launch_count(void)
{
    return launched;
}

static opt_in *find_opt_in(const void *function)
{
    opt_in *found = opt_ins;
    while (found && found->function != function)
        found = found->older;
    return found;
}

void kjemu_allow_shared(const void *function, size_t bytes)
{
    opt_in *entry = find_opt_in(function);
    if (!entry) {
        entry = report_unless_allocated(malloc(sizeof *entry));
        *entry = (opt_in){opt_ins, function, 0};
        opt_ins = entry;
    }
    entry->bytes = bytes;
}

void launch_require_none_deferred(void)
{
    if (deferred.run)
        report_failure("kernel %s is called without <<<grid, block>>>", deferred.name);
}

void kjemu_defer(const kjemu_kernel *kernel)
{
    if (running.thread)
        report_unsupported("a launch from inside a kernel");
    launch_require_none_deferred();
    size_t room = (kernel->argument_bytes / ARGUMENT_ALIGNMENT + 1) * ARGUMENT_ALIGNMENT;
    deferred = *kernel;
    deferred.arguments = memcpy(report_unless_allocated(aligned_alloc(ARGUMENT_ALIGNMENT, room)),
                                kernel->arguments, kernel->argument_bytes);
    deferred_from = __builtin_return_address(0);
}

static const char *find_flaw(kjemu_index grid, kjemu_index block, size_t shared_bytes,
                             const opt_in *allowed)
{
    if (!grid.x || !grid.y || !grid.z || !block.x || !block.y || !block.z)
        return "no size may be zero";
    if (block.x > KJEMU_MAX_THREADS || block.y > KJEMU_MAX_THREADS || block.z > 64 ||
        running_volume(block) > KJEMU_MAX_THREADS)
        return "a block has at most 1024 threads, and at most 64 along z";
    if (grid.x > INT32_MAX || grid.y > UINT16_MAX || grid.z > UINT16_MAX)
        return "a grid has at most 2147483647 blocks along x, and 65535 along y and z";
    if (running_volume(block) > (uint64_t)deferred.max_threads)
        return "the block has more threads than the kernel's __launch_bounds__";
    const kjemu_card *card = deferred.card;
    if (shared_bytes > (size_t)card->opt_in_shared_bytes) {
        static phrase limit;
        snprintf(limit.text, sizeof limit.text, "%s gives a block at most %d KB of shared memory",
                 card->name, card->opt_in_shared_bytes >> 10);
        return limit.text;
    }
    if (allowed && shared_bytes > allowed->bytes)
        return "that is more shared memory than cudaFuncSetAttribute allowed it";
    if (!allowed && shared_bytes > (size_t)card->shared_bytes)
        return "more than 48 KB of shared memory needs cudaFuncSetAttribute with "
               "cudaFuncAttributeMaxDynamicSharedMemorySize";
    return NULL;
}

void kjemu_launch(const kjemu_index *grid, const kjemu_index *block, size_t shared_bytes)
{
    /* In `c ? a<<<>>>() : b<<<>>>()`, b's launch also follows a's. */
    if (!deferred.run)
        return;
    const opt_in *allowed = find_opt_in(_Unwind_FindEnclosingFunction(deferred_from));
    const char *flaw = find_flaw(*grid, *block, shared_bytes, allowed);
    if (flaw)
        report_failure("invalid launch of kernel %s%s, with grid (%u,%u,%u), block (%u,%u,%u) and "
                       "%zu bytes of dynamic shared memory: %s",
                       deferred.name, report_line(NULL).text, grid->x, grid->y, grid->z, block->x,
                       block->y, block->z, shared_bytes, flaw);
    shared_begin_launch(shared_bytes, (size_t)(allowed ? deferred.card->opt_in_shared_bytes
                                                       : deferred.card->shared_bytes));
    launched++;
    grid_run(&deferred, *grid, *block);
    free((void *)deferred.arguments);
    deferred = (kjemu_kernel){0};
}
