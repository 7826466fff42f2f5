/* Barriers, fences, and what the lanes of a warp do together. */
#pragma once

inline void __syncthreads(int line = __builtin_LINE())
{
    kjemu_sync_block(line, false, nullptr);
}

inline int __syncthreads_count(int vote, int line = __builtin_LINE())
{
    return kjemu_sync_block(line, vote, nullptr);
}

inline int __syncthreads_or(int vote, int line = __builtin_LINE())
{
    return kjemu_sync_block(line, vote, nullptr) > 0;
}

inline int __syncthreads_and(int vote, int line = __builtin_LINE())
{
    return kjemu_sync_block(line, !vote, nullptr) == 0;
}

inline void __threadfence()
{
    kjemu_poll();
}
inline void __threadfence_block()
{
    kjemu_poll();
}
inline void __threadfence_system()
{
    kjemu_poll();
}
inline void __nanosleep(unsigned)
{
    kjemu_poll();
}
[[noreturn]] inline void __trap()
{
    kjemu_fault("calls __trap()");
}

inline long long clock64()
{
    static long long cycles;
    kjemu_poll();
    return cycles += 100;
}

namespace kjemu
{
inline unsigned thread_rank()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

inline int lane()
{
    return thread_rank() % warpSize;
}

template <class T> inline uint64_t widen(T value)
{
    static_assert(sizeof value <= sizeof(uint64_t), "a warp exchanges at most 8 bytes");
    uint64_t bits = 0;
    __builtin_memcpy(&bits, &value, sizeof value);
    return bits;
}

template <class T> inline T shuffle(unsigned mask, T value, int source)
{
    uint64_t bits = kjemu_warp(KJEMU_SHUFFLE, mask, widen(value), source);
    __builtin_memcpy(static_cast<void *>(&value), &bits, sizeof value);
    return value;
}

/* The first lane of the running thread's segment. */
inline int segment(int width)
{
    if (width < 1 || width > warpSize || (width & (width - 1)))
        kjemu_fault("shuffles with a width that is not a power of two up to 32");
    return lane() & -width;
}
} // namespace kjemu

inline void __syncwarp(unsigned mask = ~0u)
{
    kjemu_warp(KJEMU_SYNC, mask, 0, 0);
}

inline unsigned __activemask(int line = __builtin_LINE())
{
    return kjemu_warp(KJEMU_ACTIVE, ~0u, 0, line);
}

/* The hardware reads five bits of a lane number or distance. */
template <class T> inline T __shfl_sync(unsigned mask, T value, int source, int width = warpSize)
{
    return kjemu::shuffle(mask, value, kjemu::segment(width) + (source & (width - 1)));
}

template <class T>
inline T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize)
{
    int source = kjemu::lane() - int(delta % warpSize);
    return kjemu::shuffle(mask, value, source >= kjemu::segment(width) ? source : kjemu::lane());
}

template <class T>
inline T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize)
{
    int source = kjemu::lane() + int(delta % warpSize);
    return kjemu::shuffle(mask, value,
                          source < kjemu::segment(width) + width ? source : kjemu::lane());
}

template <class T> inline T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize)
{
    int source = kjemu::lane() ^ (bits & (warpSize - 1));
    return kjemu::shuffle(mask, value,
                          source < kjemu::segment(width) + width ? source : kjemu::lane());
}

inline unsigned __ballot_sync(unsigned mask, int vote)
{
    return kjemu_warp(KJEMU_BALLOT, mask, vote != 0, 0);
}

inline int __any_sync(unsigned mask, int vote)
{
    return __ballot_sync(mask, vote) != 0;
}
inline int __all_sync(unsigned mask, int vote)
{
    return __ballot_sync(mask, !vote) == 0;
}
inline int __uni_sync(unsigned mask, int vote)
{
    return __any_sync(mask, vote) == __all_sync(mask, vote);
}

template <class T> inline unsigned __match_any_sync(unsigned mask, T value)
{
    return kjemu_warp(KJEMU_MATCH, mask, kjemu::widen(value), 0);
}

template <class T> inline unsigned __match_all_sync(unsigned mask, T value, int *all_match)
{
    *all_match = __match_any_sync(mask, value) == __ballot_sync(mask, 1);
    return *all_match ? mask : 0;
}

#define KJEMU_REDUCTION(T, name, operation)                                                        \
    inline T __reduce_##name##_sync(unsigned mask, T value)                                        \
    {                                                                                              \
        return T(kjemu_warp(operation, mask, int64_t(value), 0));                                  \
    }

KJEMU_REDUCTION(int, add, KJEMU_ADD)
KJEMU_REDUCTION(int, min, KJEMU_MIN)
KJEMU_REDUCTION(int, max, KJEMU_MAX)
KJEMU_REDUCTION(unsigned, add, KJEMU_ADD)
KJEMU_REDUCTION(unsigned, min, KJEMU_MIN)
KJEMU_REDUCTION(unsigned, max, KJEMU_MAX)
KJEMU_REDUCTION(unsigned, and, KJEMU_AND)
KJEMU_REDUCTION(unsigned, or, KJEMU_OR)
KJEMU_REDUCTION(unsigned, xor, KJEMU_XOR)
