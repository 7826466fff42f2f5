#include <stdint.h>
#include <string.h>
#include <time.h>

static int64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

void run_kernel(const float *x, float *y, int64_t N, int64_t spin_us)
{
    int64_t end_ns = now_ns() + spin_us * 1000;
    memcpy(y, x, (size_t)N * sizeof *y);
    while (now_ns() < end_ns) {
    }
}
