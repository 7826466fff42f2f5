#include "sandbox/runner/cuda/driver.h"

#include <dlfcn.h>

CUDA_BASIC_FUNCTIONS(BACKEND_FUNCTION)

void cuda_bind(const backend_symbol *symbols)
{
    static const char lack[] = "no NVIDIA" CARD_NO_DRIVER;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    backend_bind(library, lack, (backend_symbol[]){CUDA_BASIC_FUNCTIONS(BACKEND_SYMBOL){0}});
    backend_bind(library, lack, symbols);
}

static const char *cure_for(CUresult status)
{
    switch (status) {
    case CUDA_ERROR_STUB_LIBRARY:
        return "take the toolkit's stubs folder off LD_LIBRARY_PATH";
    case CUDA_ERROR_DEVICE_UNAVAILABLE:
        return "another process has the card, or its compute mode forbids this one; set the "
               "default mode with 'nvidia-smi -c DEFAULT'";
    case CUDA_ERROR_JIT_COMPILER_NOT_FOUND:
        return "install the driver's libnvidia-ptxjitcompiler beside its libcuda";
    case CUDA_ERROR_SYSTEM_NOT_READY:
        return "start nvidia-fabricmanager, in the driver's version";
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
        return "libcuda and the kernel module differ in version; reboot after updating the driver, "
               "and remove any cuda-compat package that is older than it";
    case CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE:
        return "this card cannot use the cuda-compat package; remove it, and update the driver or "
               "use an older toolkit";
    default:
        return NULL;
    }
}

void cuda_check(CUresult status, const char *function)
{
    if (status == 0)
        return;
    const char *name = NULL;
    cuGetErrorName(status, &name);
    backend_fail(status == CUDA_ERROR_OUT_OF_MEMORY, function, name, status, cure_for(status));
}

int cuda_attribute(CUdevice card, int which)
{
    int value = 0;
    DRIVER(cuDeviceGetAttribute, &value, which, card);
    return value;
}
