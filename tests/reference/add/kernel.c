#include <stdint.h>

void run_kernel(float *A, const float *B, int64_t N)
{
    for (int64_t i = 0; i < N; i++)
        A[i] += B[i];
}
