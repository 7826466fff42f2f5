#include "sandbox/runner/cuda/nvml.h"

#include <dlfcn.h>

#include "sandbox/runner/backend.h"
#include "sandbox/runner/cuda/api.h"

enum { NVML_CONSTANTS(BACKEND_CONSTANT) };
NVML_FUNCTIONS(BACKEND_FUNCTION)

/* As nvbench has it. A power cap that costs less is how a card runs any dense product. */
static const double least_clock_fraction = 0.75;

static bool find(const char *uuid, nvmlDevice_t *card)
{
    static bool is_started;
    if (!is_started) {
        backend_bind(dlopen("libnvidia-ml.so.1", RTLD_NOW),
                     "the NVIDIA driver lacks NVML; in a container, add 'utility' to "
                     "NVIDIA_DRIVER_CAPABILITIES",
                     (backend_symbol[]){NVML_FUNCTIONS(BACKEND_SYMBOL){0}});
        is_started = nvmlInit_v2() == 0;
    }
    return is_started && nvmlDeviceGetHandleByUUID(uuid, card) == 0;
}

int nvml_node_number(const char *uuid)
{
    nvmlDevice_t card;
    unsigned minor;
    return find(uuid, &card) && nvmlDeviceGetMinorNumber(card, &minor) == 0 ? (int)minor : -1;
}

/* A clock that is low because the card is idle, or because its owner has locked it, is no fault. */
bool nvml_is_throttled(const char *uuid)
{
    const unsigned long long heat_or_power =
        nvmlClocksThrottleReasonSwPowerCap | nvmlClocksThrottleReasonHwSlowdown |
        nvmlClocksThrottleReasonSwThermalSlowdown | nvmlClocksThrottleReasonHwThermalSlowdown |
        nvmlClocksThrottleReasonHwPowerBrakeSlowdown;
    nvmlDevice_t card;
    unsigned long long reasons;
    unsigned clock_mhz, most_mhz;
    return find(uuid, &card) && nvmlDeviceGetCurrentClocksThrottleReasons(card, &reasons) == 0 &&
           (reasons & heat_or_power) &&
           nvmlDeviceGetClockInfo(card, NVML_CLOCK_SM, &clock_mhz) == 0 &&
           nvmlDeviceGetMaxClockInfo(card, NVML_CLOCK_SM, &most_mhz) == 0 &&
           clock_mhz < least_clock_fraction * most_mhz;
}
