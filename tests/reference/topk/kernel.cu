#include <cstdint>

__global__ void place(const int8_t *x, int64_t *places, int64_t C, int64_t K)
{
    int64_t r = blockIdx.x, c = threadIdx.x, rank = 0;
    for (int64_t other = 0; other < C; other++)
        rank += x[r * C + other] * C + other > x[r * C + c] * C + c;
    if (rank < K)
        places[r * K + rank] = c;
}

extern "C" void run_kernel(const int8_t *x, int64_t *places, int64_t R, int64_t C, int64_t K)
{
    place<<<R, C>>>(x, places, C, K);
}
