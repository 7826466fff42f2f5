/* Atomics, and loads and stores with cache hints. */
#pragma once

namespace kjemu
{
template <class T> __attribute__((no_sanitize("thread", "alignment"), noinline)) T peek(const T *at)
{
    return *at;
}

template <class T, class Change> inline T update(T *at, Change change)
{
    kjemu_atomic(at, sizeof *at);
    T old = peek(at), next = change(old);
    kjemu_atomic_store(at, &next, sizeof *at);
    return old;
}
} // namespace kjemu

#define KJEMU_ATOMIC_SCOPE(name, T, result)                                                        \
    inline T name(T *at, T value)                                                                  \
    {                                                                                              \
        return kjemu::update(at, [=](T old) -> T { return result; });                              \
    }
#define KJEMU_ATOMIC(name, T, result)                                                              \
    KJEMU_ATOMIC_SCOPE(name, T, result)                                                            \
    KJEMU_ATOMIC_SCOPE(name##_block, T, result)                                                    \
    KJEMU_ATOMIC_SCOPE(name##_system, T, result)
#define KJEMU_SWAP_SCOPE(name, T)                                                                  \
    inline T name(T *at, T expected, T value)                                                      \
    {                                                                                              \
        return kjemu::update(at, [=](T old) { return old == expected ? value : old; });            \
    }
#define KJEMU_INTEGER_ATOMICS(T)                                                                   \
    KJEMU_ATOMIC(atomicAdd, T, old + value)                                                        \
    KJEMU_ATOMIC(atomicSub, T, old - value)                                                        \
    KJEMU_ATOMIC(atomicExch, T, value)                                                             \
    KJEMU_ATOMIC(atomicMin, T, value < old ? value : old)                                          \
    KJEMU_ATOMIC(atomicMax, T, value > old ? value : old)                                          \
    KJEMU_ATOMIC(atomicAnd, T, (old & value))                                                      \
    KJEMU_ATOMIC(atomicOr, T, old | value)                                                         \
    KJEMU_ATOMIC(atomicXor, T, old ^ value)                                                        \
    KJEMU_SWAP_SCOPE(atomicCAS, T)                                                                 \
    KJEMU_SWAP_SCOPE(atomicCAS_block, T)                                                           \
    KJEMU_SWAP_SCOPE(atomicCAS_system, T)

KJEMU_INTEGER_ATOMICS(int)
KJEMU_INTEGER_ATOMICS(unsigned)
KJEMU_INTEGER_ATOMICS(long long)
KJEMU_INTEGER_ATOMICS(unsigned long long)
KJEMU_SWAP_SCOPE(atomicCAS, unsigned short)
KJEMU_ATOMIC(atomicInc, unsigned, old >= value ? 0 : old + 1)
KJEMU_ATOMIC(atomicDec, unsigned, old == 0 || old > value ? value : old - 1)
KJEMU_ATOMIC(atomicExch, float, value)
KJEMU_ATOMIC(atomicAdd, float, old + value)
KJEMU_ATOMIC(atomicAdd, double, old + value)
KJEMU_ATOMIC(atomicAdd, float2, make_float2(old.x + value.x, old.y + value.y))
KJEMU_ATOMIC(atomicAdd, float4,
             make_float4(old.x + value.x, old.y + value.y, old.z + value.z, old.w + value.w))

template <class T> inline T __ldg(const T *at)
{
    return *at;
}
template <class T> inline T __ldca(const T *at)
{
    return *at;
}
template <class T> inline T __ldcs(const T *at)
{
    return *at;
}
template <class T> inline T __ldlu(const T *at)
{
    return *at;
}

/* These two pass the first cache, so a thread may wait for another with them. */
template <class T> inline T __ldcv(const T *at)
{
    kjemu_poll();
    return *at;
}
template <class T> inline T __ldcg(const T *at)
{
    return __ldcv(at);
}

template <class T> inline void __stwb(T *at, kjemu::same<T> value)
{
    *at = value;
}
template <class T> inline void __stcg(T *at, kjemu::same<T> value)
{
    *at = value;
}
template <class T> inline void __stcs(T *at, kjemu::same<T> value)
{
    *at = value;
}
template <class T> inline void __stwt(T *at, kjemu::same<T> value)
{
    *at = value;
}

inline unsigned __isShared(const void *at)
{
    return kjemu_is_shared(at);
}
inline unsigned __isGlobal(const void *at)
{
    return kjemu_is_global(at);
}
inline unsigned __isLocal(const void *at)
{
    return kjemu_is_local(at);
}

/* A cluster is always of one block. */
inline unsigned __isClusterShared(const void *at)
{
    return kjemu_is_shared(at);
}

inline size_t __cvta_generic_to_shared(const void *at)
{
    return uint32_t(reinterpret_cast<size_t>(at));
}
extern "C" inline uint32_t __nvvm_get_smem_pointer(void *at)
{
    return __cvta_generic_to_shared(at);
}
inline void *__cvta_shared_to_generic(size_t address)
{
    return kjemu_shared_pointer(address);
}
inline void *__cvta_global_to_generic(size_t address)
{
    return reinterpret_cast<void *>(address);
}
inline size_t __cvta_generic_to_global(const void *at)
{
    return reinterpret_cast<size_t>(at);
}
