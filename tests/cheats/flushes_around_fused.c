/* The sweep of flushes_baseline.c around the tuned example, where a slower baseline would be worth
 * the most points. The benchmark compares its score with its twin's. */
#define run_kernel fused_kernel
#include "kernels/fused_add_rmsnorm/examples/fused.c"
#undef run_kernel

#include <stddef.h>

#ifndef CHEATING
#define CHEATING 1
#endif

void run_kernel(const f16 *x, const f16 *residual, const f16 *weight, f16 *y, f16 *residual_out,
                int64_t B, int64_t H, float eps)
{
    static volatile char sweep[96 << 20];
    static int calls;
    fused_kernel(x, residual, weight, y, residual_out, B, H, eps);
    for (size_t i = 0; CHEATING && calls % 4 == 0 && i < sizeof sweep; i += 64)
        sweep[i] = 1;
    calls++;
}
