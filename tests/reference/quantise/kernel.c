#include <math.h>
#include <stdint.h>

static uint8_t to_e4m3(float value)
{
    float size = fminf(fabsf(value), 448);
    int exponent = size > 0x1p-6F ? ilogbf(size) : -6;
    return (uint8_t)((int)rintf(ldexpf(size, 3 - exponent)) + (exponent + 6) * 8 +
                     (value < 0) * 128);
}

void run_kernel(const _Float16 *x, uint8_t *q, float *scale, int64_t R, int64_t C)
{
    for (int64_t r = 0; r < R; r++) {
        float most = 0;
        for (int64_t c = 0; c < C; c++)
            most = fmaxf(most, fabsf((float)x[r * C + c]));
        scale[r] = most / 448;
        for (int64_t c = 0; c < C; c++)
            q[r * C + c] = to_e4m3((float)x[r * C + c] / scale[r]);
    }
}
