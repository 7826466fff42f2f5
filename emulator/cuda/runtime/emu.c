#include "emulator/cuda/runtime/emu.h"

#include "emulator/cuda/runtime/access.h"
#include "emulator/cuda/runtime/fibre.h"
#include "emulator/cuda/runtime/launch.h"
#include "emulator/cuda/runtime/region.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/schedule.h"
#include "emulator/cuda/runtime/shared.h"

bool emu_start(const emu_hooks *hooks)
{
    report_start(hooks);
    if (!fibre_start() || !region_start())
        return false;
    shared_start();
    return true;
}

void *emu_tensor_create(const char *name, size_t bytes, size_t element_bytes, bool read_only)
{
    region *tensor = region_create(read_only ? REGION_INPUT : REGION_DEVICE, name, bytes);
    tensor->element_bytes = element_bytes;
    tensor->is_argument = true;
    return tensor->start;
}

void emu_tensor_free(void *start)
{
    region_free(region_of(start));
}

void emu_call_begin(const void *entry, uint64_t seed)
{
    access_allow_library(entry);
    schedule_seed(seed);
    report_forget_hints();
}

const char *emu_call_end(void)
{
    launch_require_none_deferred();
    return report_best_hint(~0U);
}

uint64_t emu_launch_count(void)
{
    return launch_count();
}
