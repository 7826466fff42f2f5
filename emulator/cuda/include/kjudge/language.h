/* CUDA's keywords, built-in types and variables, and what translated launches call. */
#pragma once

#define __CUDACC__ 1
#define __NVCC__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#define __CUDACC_EXTENDED_LAMBDA__ 1
/* That of the toolkit, where there is one. */
#ifndef CUDART_VERSION
#define CUDART_VERSION 12000
#endif
#define CUDA_VERSION CUDART_VERSION
#define __CUDACC_VER_MAJOR__ (CUDART_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDART_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0

/* These three are left for the translator. */
#define __global__ __global__
#define __shared__ __shared__
#define __launch_bounds__(...) __launch_bounds__(__VA_ARGS__)

#define __host__
#define __device__
#define __constant__
#define __managed__
#define __grid_constant__
#define __noinline__
#define __inline_hint__
#define __maxnreg__(count)
#define __forceinline__ inline
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __builtin_assume(condition) ((void)0)
#define __assume(condition) ((void)0)
#define __nv_pure__
#define __cluster_dims__(...) _Pragma("GCC error \"'__cluster_dims__' is not emulated\"")
#define __block_size__(...) _Pragma("GCC error \"'__block_size__' is not emulated\"")
#define __device_builtin__
#define CUDARTAPI
#define CUDART_CB

#define KJEMU_VECTORS(name, T)                                                                     \
    struct name##1                                                                                 \
    {                                                                                              \
        T x;                                                                                       \
    };                                                                                             \
    struct alignas(2 * sizeof(T)) name##2                                                          \
    {                                                                                              \
        T x, y;                                                                                    \
    };                                                                                             \
    struct name##3                                                                                 \
    {                                                                                              \
        T x, y, z;                                                                                 \
    };                                                                                             \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4                                     \
    {                                                                                              \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    inline name##1 make_##name##1(T x)                                                             \
    {                                                                                              \
        return {x};                                                                                \
    }                                                                                              \
    inline name##2 make_##name##2(T x, T y)                                                        \
    {                                                                                              \
        return {x, y};                                                                             \
    }                                                                                              \
    inline name##3 make_##name##3(T x, T y, T z)                                                   \
    {                                                                                              \
        return {x, y, z};                                                                          \
    }                                                                                              \
    inline name##4 make_##name##4(T x, T y, T z, T w)                                              \
    {                                                                                              \
        return {x, y, z, w};                                                                       \
    }

KJEMU_VECTORS(char, signed char)
KJEMU_VECTORS(uchar, unsigned char)
KJEMU_VECTORS(short, short)
KJEMU_VECTORS(ushort, unsigned short)
KJEMU_VECTORS(int, int)
KJEMU_VECTORS(uint, unsigned)
KJEMU_VECTORS(long, long)
KJEMU_VECTORS(ulong, unsigned long)
KJEMU_VECTORS(longlong, long long)
KJEMU_VECTORS(ulonglong, unsigned long long)
KJEMU_VECTORS(float, float)
KJEMU_VECTORS(double, double)

#define KJEMU_ALIGNED_VECTOR(name, T, bytes)                                                       \
    struct alignas(bytes) name##4_##bytes##a                                                       \
    {                                                                                              \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    inline name##4_##bytes##a make_##name##4_##bytes##a(T x, T y, T z, T w)                        \
    {                                                                                              \
        return {x, y, z, w};                                                                       \
    }
#define KJEMU_ALIGNED_VECTORS(name, T)                                                             \
    KJEMU_ALIGNED_VECTOR(name, T, 16) KJEMU_ALIGNED_VECTOR(name, T, 32)

KJEMU_ALIGNED_VECTORS(long, long)
KJEMU_ALIGNED_VECTORS(ulong, unsigned long)
KJEMU_ALIGNED_VECTORS(longlong, long long)
KJEMU_ALIGNED_VECTORS(ulonglong, unsigned long long)
KJEMU_ALIGNED_VECTORS(double, double)

#define __NV_SILENCE_DEPRECATION_BEGIN
#define __NV_SILENCE_DEPRECATION_END

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 size) : x(size.x), y(size.y), z(size.z) {}
    constexpr operator uint3() const
    {
        return {x, y, z};
    }
};

/* They change only while the thread that reads them is not running. */
extern "C" const uint3 threadIdx, blockIdx;
extern "C" const dim3 blockDim, gridDim;
constexpr int warpSize = kjemu::card.warp_size;

typedef struct CUstream_st *cudaStream_t;

namespace kjemu
{
template <class To, class From> inline To bits_as(const From &value)
{
    return __builtin_bit_cast(To, value);
}

/* Keeps an argument out of template deduction. */
template <class T> using same = typename std::enable_if<true, T>::type;

/* Everything is inlined, as nvcc does, since GCC does not check a load that is an argument. */
template <class Body> __attribute__((flatten)) void run_thread(const void *arguments)
{
    Body body = *static_cast<const Body *>(arguments);
    body();
}

constexpr long launch_bounds(long threads = 0, long = 0, long = 0)
{
    return threads > 0 ? threads : KJEMU_MAX_THREADS;
}

template <class Body>
inline __attribute__((always_inline)) void defer(const char *name, long max_threads,
                                                 const Body &body)
{
    kjemu_kernel kernel = {name, &card, max_threads, run_thread<Body>, &body, sizeof body};
    kjemu_defer(&kernel);
}

template <class T> T &static_shared(const char *name)
{
    return *(T *)kjemu_static_shared(name, sizeof(T), sizeof(std::remove_all_extents_t<T>));
}

template <class T> T &dynamic_shared(const char *)
{
    return *(T *)kjemu_dynamic_shared();
}

inline void launch(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t = nullptr)
{
    kjemu_index blocks = {grid.x, grid.y, grid.z}, threads = {block.x, block.y, block.z};
    kjemu_launch(&blocks, &threads, shared_bytes);
}
} // namespace kjemu
