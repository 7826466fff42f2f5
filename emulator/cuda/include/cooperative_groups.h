/* The grid, the block, tiles of a warp and coalesced threads, with reductions and scans. */
#pragma once

#include "cuda_runtime.h"

namespace cooperative_groups
{
class thread_group
{
  protected:
    unsigned lanes_; /* none for a whole block */

  public:
    explicit thread_group(unsigned lanes) : lanes_(lanes) {}
    unsigned size() const
    {
        return lanes_ ? __popc(lanes_) : blockDim.x * blockDim.y * blockDim.z;
    }
    unsigned num_threads() const
    {
        return size();
    }

    unsigned thread_rank() const
    {
        return lanes_ ? __popc(lanes_ & ((1u << kjemu::lane()) - 1)) : kjemu::thread_rank();
    }

    void sync(int line = __builtin_LINE()) const
    {
        lanes_ ? __syncwarp(lanes_) : __syncthreads(line);
    }
};

struct thread_block : thread_group {
    thread_block() : thread_group(0) {}
    static void sync(int line = __builtin_LINE())
    {
        __syncthreads(line);
    }
    static dim3 group_index()
    {
        return blockIdx;
    }
    static dim3 thread_index()
    {
        return threadIdx;
    }
    static dim3 group_dim()
    {
        return blockDim;
    }
    static dim3 dim_threads()
    {
        return blockDim;
    }
};

struct grid_group {
    using count = unsigned long long;
    static bool is_valid()
    {
        return true;
    }
    static void sync(int = 0)
    {
        kjemu_sync_grid();
    }
    static count num_blocks()
    {
        return count(gridDim.x) * gridDim.y * gridDim.z;
    }
    static count block_rank()
    {
        return blockIdx.x + gridDim.x * (blockIdx.y + count(gridDim.y) * blockIdx.z);
    }
    static count size()
    {
        return num_blocks() * thread_block().size();
    }
    static count num_threads()
    {
        return size();
    }
    static count thread_rank()
    {
        return block_rank() * thread_block().size() + kjemu::thread_rank();
    }
    static dim3 block_index()
    {
        return blockIdx;
    }
    static dim3 group_dim()
    {
        return gridDim;
    }
    static dim3 dim_blocks()
    {
        return gridDim;
    }
};

/* Any set of lanes of one warp. */
class coalesced_group : public thread_group
{
    unsigned meta_rank_, meta_size_;

    int lane_of(unsigned rank) const
    {
        unsigned rest = lanes_;
        if (int first = __ffs(rest) - 1; !((rest >> first) & ((rest >> first) + 1)))
            return first + rank;
        while (rank--)
            rest &= rest - 1;
        return __ffs(rest) - 1;
    }

    unsigned by_rank(unsigned lanes) const
    {
        unsigned ranks = 0;
        for (unsigned rank = 0; rank < size(); rank++)
            ranks |= (lanes >> lane_of(rank) & 1) << rank;
        return ranks;
    }

    template <class T> T from_rank_or_self(T value, unsigned rank) const
    {
        return shfl(value, rank < size() ? rank : thread_rank());
    }

  public:
    explicit coalesced_group(unsigned lanes, unsigned meta_rank = 0, unsigned meta_size = 1)
        : thread_group(lanes), meta_rank_(meta_rank), meta_size_(meta_size)
    {
    }

    template <class Label> friend coalesced_group labeled_partition(const coalesced_group &, Label);

    unsigned meta_group_rank() const
    {
        return meta_rank_;
    }
    unsigned meta_group_size() const
    {
        return meta_size_;
    }

    template <class T> T shfl(T value, unsigned rank) const
    {
        unsigned long long words[(sizeof value + 7) / 8] = {};
        __builtin_memcpy(words, &value, sizeof value);
        for (auto &word : words)
            word = kjemu::shuffle(lanes_, word, lane_of(rank % size()));
        __builtin_memcpy(static_cast<void *>(&value), words, sizeof value);
        return value;
    }

    template <class T> T shfl_up(T value, unsigned delta) const
    {
        return from_rank_or_self(value, thread_rank() - delta);
    }
    template <class T> T shfl_down(T value, unsigned delta) const
    {
        return from_rank_or_self(value, thread_rank() + delta);
    }
    template <class T> T shfl_xor(T value, unsigned bits) const
    {
        return from_rank_or_self(value, thread_rank() ^ bits);
    }
    int any(int vote) const
    {
        return __any_sync(lanes_, vote);
    }
    int all(int vote) const
    {
        return __all_sync(lanes_, vote);
    }
    unsigned ballot(int vote) const
    {
        return by_rank(__ballot_sync(lanes_, vote));
    }
    template <class T> unsigned match_any(T value) const
    {
        return by_rank(__match_any_sync(lanes_, value));
    }
    template <class T> unsigned match_all(T value, int &all_match) const
    {
        return by_rank(__match_all_sync(lanes_, value, &all_match));
    }
};

inline coalesced_group tiled_partition(const thread_group &parent, unsigned size)
{
    if (size < 1 || size > warpSize || (size & (size - 1)) ||
        parent.thread_rank() % size != kjemu::lane() % size)
        kjemu_unsupported("a tile that is larger than a warp, or is cut from scattered lanes");
    return coalesced_group(~0u >> (warpSize - size) << (kjemu::lane() & -size),
                           parent.thread_rank() / size, (parent.size() + size - 1) / size);
}

template <unsigned Size, class Parent = void> struct thread_block_tile : coalesced_group {
    explicit thread_block_tile(const coalesced_group &lanes) : coalesced_group(lanes) {}
    template <class Other>
    thread_block_tile(const thread_block_tile<Size, Other> &other) : coalesced_group(other)
    {
    }
    static constexpr unsigned size()
    {
        return Size;
    }
    static constexpr unsigned num_threads()
    {
        return Size;
    }
};

template <unsigned Size, class Parent>
inline thread_block_tile<Size, Parent> tiled_partition(const Parent &parent)
{
    return thread_block_tile<Size, Parent>(tiled_partition(parent, Size));
}

template <class Label> coalesced_group labeled_partition(const coalesced_group &parent, Label label)
{
    return coalesced_group(__match_any_sync(parent.lanes_, label));
}

inline coalesced_group binary_partition(const coalesced_group &parent, bool label)
{
    return labeled_partition(parent, label);
}

inline thread_block this_thread_block()
{
    return {};
}
inline grid_group this_grid()
{
    return {};
}
inline thread_block_tile<1> this_thread()
{
    return tiled_partition<1>(this_thread_block());
}
inline coalesced_group coalesced_threads(int line = __builtin_LINE())
{
    return coalesced_group(__activemask(line));
}
template <class Group> inline void sync(const Group &group, int line = __builtin_LINE())
{
    group.sync(line);
}

template <class T> struct plus {
    T operator()(T a, T b) const
    {
        return a + b;
    }
};
template <class T> struct less {
    T operator()(T a, T b) const
    {
        return b < a ? b : a;
    }
};
template <class T> struct greater {
    T operator()(T a, T b) const
    {
        return a < b ? b : a;
    }
};
template <class T> struct bit_and {
    T operator()(T a, T b) const
    {
        return a & b;
    }
};
template <class T> struct bit_or {
    T operator()(T a, T b) const
    {
        return a | b;
    }
};
template <class T> struct bit_xor {
    T operator()(T a, T b) const
    {
        return a ^ b;
    }
};

template <class T, class Combine = plus<T>>
inline T inclusive_scan(const coalesced_group &group, T value, Combine combine = {})
{
    for (unsigned delta = 1; delta < group.size(); delta *= 2) {
        T earlier = group.shfl_up(value, delta);
        if (group.thread_rank() >= delta)
            value = combine(earlier, value);
    }
    return value;
}

template <class T, class Combine = plus<T>>
inline T exclusive_scan(const coalesced_group &group, T value, Combine combine = {})
{
    T earlier = group.shfl_up(inclusive_scan(group, value, combine), 1);
    return group.thread_rank() ? earlier : T{};
}

template <class T, class Combine>
inline T reduce(const coalesced_group &group, T value, Combine combine)
{
    return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
}

/* The copy is made at once. */
template <class Group, class T>
inline void memcpy_async(const Group &group, T *to, const T *from, size_t bytes)
{
    size_t share = ((bytes + group.size() - 1) / group.size() + 3) / 4 * 4,
           start = share * group.thread_rank();
    if (start < bytes)
        memcpy((char *)to + start, (const char *)from + start, min(share, bytes - start));
}

template <class Group> inline void wait(const Group &group, int line = __builtin_LINE())
{
    group.sync(line);
}
template <unsigned, class Group>
inline void wait_prior(const Group &group, int line = __builtin_LINE())
{
    group.sync(line);
}
} // namespace cooperative_groups
