/* Kernels for a card, executed on the CPU by what is in emulator/. */
#include "judged/device/kind.h"

static size_t find(const device_kind *kind, const device **found, errmsg *why_none)
{
    (void)why_none;
    static device only;
    only = (device){.name = kind->name, .kind = kind, .model = "emulator"};
    *found = &only;
    return 1;
}

const device_kind kind_emu = {.name = "emu",
                              .clock = CLOCK_KIND_NONE,
                              .default_suite = "tiny",
                              .baseline_file = "baseline.py",
                              .targets = "accelerator cuda nvcc",
                              .architectures = "sm_80 sm_90 maca ascend",
                              .default_arch = "sm_90",
                              .find = find};
