/* A sandbox sees one card, so every device index is 0. */
#pragma once

#include <c10/cuda/CUDAException.h>

namespace c10::cuda
{
class CUDAStream
{
  public:
    explicit CUDAStream(const kjudge::Object &address)
        : raw(reinterpret_cast<cudaStream_t>(kjudge::as<intptr_t>(address)))
    {
    }
    operator cudaStream_t() const
    {
        return raw;
    }
    cudaStream_t stream() const
    {
        return raw;
    }
    void synchronize() const
    {
        C10_CUDA_CHECK(cudaStreamSynchronize(raw));
    }

  private:
    cudaStream_t raw;
};

inline CUDAStream getCurrentCUDAStream(DeviceIndex = -1)
{
    return CUDAStream(kjudge::ask("current_stream", {}));
}

inline CUDAStream getDefaultCUDAStream(DeviceIndex = -1)
{
    return CUDAStream(kjudge::Value(0));
}

inline DeviceIndex current_device()
{
    return 0;
}
} // namespace c10::cuda
