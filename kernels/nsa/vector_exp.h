/* Lets loops over expf call glibc's vector versions, which are right to 4 ulp. <math.h> offers
 * them only under -ffast-math. */
#pragma once

#include <math.h>

#if defined(__GLIBC__) && (defined(__x86_64__) || __GLIBC_MINOR__ >= 38)
#pragma omp declare simd notinbranch
float expf(float);
#endif
