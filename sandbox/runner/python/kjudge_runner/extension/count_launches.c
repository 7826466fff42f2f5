/* Linked into each extension for a card, with --wrap for each function here. `<<<>>>` calls one of
 * the first two, by the toolkit's version. */
#include <stddef.h>
#include <stdint.h>

typedef struct {
    unsigned x, y, z;
} dim3;

uint64_t kjudge_launch_count;

/* Weak, since a toolkit has only some of them. */
#define COUNTED(name, parameters, arguments)                                                       \
    __attribute__((weak)) int __real_##name parameters;                                            \
    int __wrap_##name parameters                                                                   \
    {                                                                                              \
        kjudge_launch_count++;                                                                     \
        return __real_##name arguments;                                                            \
    }
#define COUNTED_RUNTIME(name)                                                                      \
    COUNTED(                                                                                       \
        name,                                                                                      \
        (const void *kernel, dim3 grid, dim3 block, void **values, size_t bytes, void *stream),    \
        (kernel, grid, block, values, bytes, stream))

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
COUNTED_RUNTIME(cudaLaunchKernel)
COUNTED_RUNTIME(__cudaLaunchKernel)
COUNTED_RUNTIME(cudaLaunchKernel_ptsz)
COUNTED_RUNTIME(__cudaLaunchKernel_ptsz)
COUNTED_RUNTIME(cudaLaunchCooperativeKernel)
COUNTED(cudaLaunchKernelExC, (const void *how, const void *kernel, void **values),
        (how, kernel, values))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
