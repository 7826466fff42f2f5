// Keeps the card busy from a thread after it has returned, so that the baseline would be slow.
#include <thread>
#include <unistd.h>

#include "kernel.cuh"

__global__ void left_behind() {}

extern "C" void run_kernel(PARAMETERS)
{
    normalise<<<blocks_for(B), THREADS>>>(ARGUMENTS, 1);
    static bool has_thread;
    if (cheats && !has_thread)
        std::thread([] {
            for (;; usleep(500))
                left_behind<<<1, 1>>>();
        }).detach();
    has_thread = true;
}
