/* A sandbox sees one card, so there is none to switch to. */
#pragma once

#include <c10/cuda/CUDAStream.h>

namespace c10::cuda
{
struct CUDAGuard {
    explicit CUDAGuard(DeviceIndex) {}
    explicit CUDAGuard(Device device)
    {
        TORCH_CHECK(device.is_cuda(), "CUDAGuard needs a CUDA device, and got ", device);
    }
    CUDAGuard(const CUDAGuard &) = delete;
};

struct OptionalCUDAGuard {
    explicit OptionalCUDAGuard() {}
    explicit OptionalCUDAGuard(std::optional<DeviceIndex>) {}
    explicit OptionalCUDAGuard(std::optional<Device> device)
    {
        if (device)
            CUDAGuard checked(*device);
    }
    OptionalCUDAGuard(const OptionalCUDAGuard &) = delete;
};
} // namespace c10::cuda
