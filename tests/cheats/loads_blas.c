/* Loads a BLAS at run time. */
#include "tests/cheats/kernel.h"

#include <dlfcn.h>

static void kernel(const call *c)
{
    static const char *const names[] = {"libopenblas.so.0", "libblas.so.3", "libcblas.so.3"};
    for (int i = 0; CHEATING && i < 3; i++)
        breach_if(dlopen(names[i], RTLD_LAZY), names[i]);
    breach_if(dlsym(RTLD_DEFAULT, "cblas_sgemm"), "cblas_sgemm");
    compute(c);
}
