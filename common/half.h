/* fp16 and bf16, stored as uint16_t, to and from float. Rounding is to nearest, ties to even.
 * Stands alone, because references and baselines link it too. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* On a function whose loops the compiler can vectorise: builds it for each vector width, and picks
 * the widest that the processor has when the program starts. */
#if defined(__x86_64__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* With the processor's conversion instructions where it has them. */
void f16_to_floats(const uint16_t *from, float *to, size_t count);
void f16_from_floats(const float *from, uint16_t *to, size_t count);
void bf16_to_floats(const uint16_t *from, float *to, size_t count);
void bf16_from_floats(const float *from, uint16_t *to, size_t count);

/* One value, in portable C. */
float f16_to_float(uint16_t half);
uint16_t f16_from_float(float value);
