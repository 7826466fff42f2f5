/* The conversions to 16-bit floats that a processor has no instruction for. */
#include <math.h>
#include <string.h>

#include "emulator/cuda/include/kjudge/abi.h"

unsigned short kjemu_narrow(double value, int fraction_bits, kjemu_rounding rounding)
{
    if (isnan(value))
        return 0x7fff;
    int infinity = 0x7fff >> fraction_bits << fraction_bits, sign = signbit(value) ? 0x8000 : 0;
    if (isinf(value) || value == 0)
        return (unsigned short)(sign | (value == 0 ? 0 : infinity));
    int lowest = 2 - (1 << (14 - fraction_bits)), exponent = ilogb(value);
    exponent = exponent > lowest ? exponent : lowest;
    double steps = scalbn(fabs(value), fraction_bits - exponent);
    bool away = rounding == (sign ? KJEMU_RD : KJEMU_RU);
    steps = rounding == KJEMU_RN ? rint(steps) : away ? ceil(steps) : floor(steps);
    /* The leading one of a normal number carries into the exponent. */
    int bits = ((exponent - lowest) << fraction_bits) + (int)steps;
    int largest = rounding == KJEMU_RN || away ? infinity : infinity - 1;
    return (unsigned short)(sign | (bits < largest ? bits : largest));
}

double kjemu_fma_to_odd(float a, float b, float c)
{
    double product = (double)a * b, sum = product + c, part = sum - product;
    double lost = (product - (sum - part)) + (c - part);
    uint64_t bits;
    memcpy(&bits, &sum, sizeof bits);
    return !isfinite(sum) || lost == 0 || bits & 1 ? sum : nextafter(sum, lost * INFINITY);
}
