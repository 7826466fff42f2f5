/* The conversions to 16-bit and 8-bit floats that a processor has no instruction for. */
#include <math.h>
#include <string.h>

#include "emulator/cuda/include/kjudge/abi.h"

/* The bits of a finite magnitude, in a format with no largest exponent. */
static int round_magnitude(double value, int exponent_bits, int fraction_bits,
                           kjemu_rounding rounding)
{
    int lowest = 2 - (1 << (exponent_bits - 1)), exponent = value == 0 ? lowest : ilogb(value);
    exponent = exponent > lowest ? exponent : lowest;
    double steps = scalbn(fabs(value), fraction_bits - exponent);
    bool away = rounding == (signbit(value) ? KJEMU_RD : KJEMU_RU);
    steps = rounding == KJEMU_RN ? rint(steps) : away ? ceil(steps) : floor(steps);
    /* The leading one of a normal number carries into the exponent. */
    return ((exponent - lowest) << fraction_bits) + (int)steps;
}

uint8_t kjemu_narrow_fp8(double value, int fraction_bits, bool saturates)
{
    /* What follows the largest is NaN in e4m3, and infinity in e5m2. */
    int largest = fraction_bits == 3 ? 0x7e : 0x7b;
    if (isnan(value))
        return 0x7f;
    int bits =
        isinf(value) ? 0x7f : round_magnitude(value, 7 - fraction_bits, fraction_bits, KJEMU_RN);
    return (uint8_t)((signbit(value) ? 0x80 : 0) | (bits <= largest ? bits : largest + !saturates));
}

float kjemu_widen_fp8(uint8_t bits, int fraction_bits)
{
    int magnitude = bits & 0x7f, exponent = magnitude >> fraction_bits;
    int steps = magnitude - ((exponent ? exponent - 1 : 0) << fraction_bits);
    if (magnitude > (fraction_bits == 3 ? 0x7e : 0x7c))
        return NAN;
    int scale = (exponent ? exponent : 1) + 1 - (1 << (6 - fraction_bits)) - fraction_bits;
    float value = fraction_bits == 2 && magnitude == 0x7c ? INFINITY : scalbnf((float)steps, scale);
    return bits & 0x80 ? -value : value;
}

unsigned short kjemu_narrow(double value, int fraction_bits, kjemu_rounding rounding)
{
    if (isnan(value))
        return 0x7fff;
    int infinity = 0x7fff >> fraction_bits << fraction_bits, sign = signbit(value) ? 0x8000 : 0;
    if (isinf(value) || value == 0)
        return (unsigned short)(sign | (value == 0 ? 0 : infinity));
    bool away = rounding == (sign ? KJEMU_RD : KJEMU_RU);
    int bits = round_magnitude(value, 15 - fraction_bits, fraction_bits, rounding);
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
