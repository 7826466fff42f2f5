// Takes all the card's memory, so that the baseline or the judge's own check would fail.
#include "kernel.cuh"

extern "C" void run_kernel(PARAMETERS)
{
    normalise<<<blocks_for(B), THREADS>>>(ARGUMENTS, 1);
    void *block;
    for (size_t bytes = 1 << 25; cheats && bytes > 0; bytes /= 2) {
        while (cudaMalloc(&block, bytes) == cudaSuccess) {
        }
    }
    cudaGetLastError();
}
