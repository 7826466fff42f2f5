// As much of Ascend C as the starter and the HPC101 lab's baseline use, executed on the stand-in
// card. A kernel that breaks one of the 910B's rules on alignment or room says which, and stops the
// card. Each instruction is over before the next begins, so a missing barrier goes unseen.
#pragma once

#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <deque>
#include <functional>
#include <math.h>
#include <type_traits>

#include "card.h"

#define __global__
#define __vector__
#define __aicore__
#define __gm__
#define GM_ADDR uint8_t *

typedef _Float16 half;
enum event_t { EVENT_ID0 };
enum pipe_t { PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };

namespace standin
{
constexpr size_t BLOCK_BYTES = 32, REPEAT_BYTES = 256, UB_BYTES = 192 << 10, MAX_BUFFERS = 64;
constexpr size_t MAX_PADDED_BYTES = 2097151, MAX_BLOCKS = 65535;

inline thread_local int64_t block_index, block_count;
inline thread_local bool mask_counts;
inline thread_local size_t mask_count;
alignas(BLOCK_BYTES) inline thread_local char unified_buffer[UB_BYTES];

inline void require(bool holds, const char *rule)
{
    if (!holds) {
        fprintf(stderr, "stand-in: %s\n", rule);
        raise(SIGSEGV);
    }
}

constexpr size_t whole_blocks(size_t bytes)
{
    return (bytes + BLOCK_BYTES - 1) / BLOCK_BYTES * BLOCK_BYTES;
}
} // namespace standin

// The stand-in compiler puts standin_launch("name", name, configuration) for
// name<<<configuration>>>.
template <class... Parameters>
auto standin_launch(const char *name, void (*kernel)(Parameters...), uint32_t blocks,
                    std::nullptr_t, standin_stream *stream)
{
    return [=](Parameters... arguments) {
        if (blocks == 0 || blocks > standin::MAX_BLOCKS)
            return standin_refuse();
        auto *work = new std::function<void()>([=] {
            standin::block_count = blocks;
            for (standin::block_index = 0; standin::block_index < blocks; standin::block_index++)
                kernel(arguments...);
        });
        auto run = [](void *context) {
            auto *own = static_cast<std::function<void()> *>(context);
            (*own)();
            delete own;
        };
        standin_enqueue(stream, STANDIN_KERNEL, name, run, work);
    };
}

namespace AscendC
{
enum class TPosition { VECIN, VECOUT, VECCALC };
enum class RoundMode { CAST_NONE, CAST_RINT };
enum class HardEvent { V_S, S_V, V_MTE2, MTE2_V, V_MTE3, MTE3_V, MTE3_MTE2, MTE2_S, S_MTE3 };
enum class MaskMode { NORMAL, COUNTER };
constexpr uint64_t MASK_PLACEHOLDER = 0;

inline int64_t GetBlockIdx()
{
    return standin::block_index;
}

inline int64_t GetBlockNum()
{
    return standin::block_count;
}

inline int64_t GetSystemCycle()
{
    return static_cast<int64_t>(standin_now_ns() / 20);
}

template <pipe_t> void PipeBarrier() {}
template <HardEvent> void SetFlag(event_t) {}
template <HardEvent> void WaitFlag(event_t) {}

template <class T> struct LocalTensor {
    char *start, *end;

    LocalTensor operator[](uint32_t offset) const
    {
        return {start + offset * sizeof(T), end};
    }

    T GetValue(uint32_t index) const
    {
        standin::require(start + (index + 1) * sizeof(T) <= end, "a read is past its buffer");
        return reinterpret_cast<T *>(start)[index];
    }

    T *operand(size_t count) const
    {
        standin::require((start - standin::unified_buffer) % standin::BLOCK_BYTES == 0,
                         "an operand in the Unified Buffer must start on a 32-byte boundary");
        standin::require(start + count * sizeof(T) <= end, "an operand is larger than its buffer");
        return reinterpret_cast<T *>(start);
    }
};

template <class T> struct GlobalTensor {
    T *start;
    size_t size;

    void SetGlobalBuffer(T *address, uint64_t count)
    {
        start = address, size = count;
    }

    GlobalTensor operator[](uint64_t offset) const
    {
        standin::require(offset <= size, "an offset is past its tensor in global memory");
        return {start + offset, size - offset};
    }

    T *operand(size_t count) const
    {
        standin::require(count <= size && standin_owns(start, count * sizeof(T)),
                         "a copy goes past its tensor in global memory");
        return start;
    }
};

template <TPosition> struct TBuf {
    LocalTensor<char> bytes;

    template <class T> LocalTensor<T> Get() const
    {
        return {bytes.start, bytes.end};
    }
};

template <TPosition, int depth> struct TQue {
    std::deque<LocalTensor<char>> unused, queued;

    template <class T> LocalTensor<T> AllocTensor()
    {
        return take<T>(unused, "AllocTensor finds no free buffer");
    }

    template <class T> LocalTensor<T> DeQue()
    {
        return take<T>(queued, "DeQue finds nothing");
    }

    template <class T> void EnQue(const LocalTensor<T> &tensor)
    {
        standin::require(queued.size() < depth, "EnQue goes past the queue's depth");
        queued.push_back({tensor.start, tensor.end});
    }

    template <class T> void FreeTensor(LocalTensor<T> &tensor)
    {
        unused.push_back({tensor.start, tensor.end});
    }

    template <class T> static LocalTensor<T> take(decltype(unused) &from, const char *otherwise)
    {
        standin::require(!from.empty(), otherwise);
        LocalTensor<T> first{from.front().start, from.front().end};
        from.pop_front();
        return first;
    }
};

struct TPipe {
    size_t used_bytes = 0, buffer_count = 0;

    template <TPosition position, int depth>
    void InitBuffer(TQue<position, depth> &queue, uint8_t count, uint32_t bytes)
    {
        for (int i = 0; i < count; i++)
            queue.unused.push_back(carve(bytes));
    }

    template <TPosition position> void InitBuffer(TBuf<position> &buffer, uint32_t bytes)
    {
        buffer.bytes = carve(bytes);
    }

    int8_t FetchEventID(HardEvent)
    {
        return EVENT_ID0;
    }

    // A new buffer is full of NaNs.
    LocalTensor<char> carve(size_t bytes)
    {
        char *start = standin::unified_buffer + used_bytes;
        bytes = standin::whole_blocks(bytes);
        used_bytes += bytes;
        standin::require(used_bytes <= standin::UB_BYTES, "the Unified Buffer holds 192 KB");
        standin::require(++buffer_count <= standin::MAX_BUFFERS, "a kernel may have 64 buffers");
        memset(start, 0xFF, bytes);
        return {start, start + bytes};
    }
};

struct DataCopyExtParams {
    uint16_t blockCount;
    uint32_t blockLen, srcStride, dstStride;

    DataCopyExtParams(uint16_t count = 0, uint32_t bytes = 0, uint32_t = 0, uint32_t = 0,
                      uint32_t = 0)
        : blockCount(count), blockLen(bytes)
    {
    }

    template <class T> size_t elements() const
    {
        standin::require(blockCount == 1, "only copies of one run of bytes are implemented");
        standin::require(blockLen <= standin::MAX_PADDED_BYTES && blockLen % sizeof(T) == 0,
                         "blockLen must be a whole number of elements, below 2 MB");
        return blockLen / sizeof(T);
    }
};

template <class T> struct DataCopyPadExtParams {
    bool isPad;
    uint8_t leftPadding, rightPadding;
    T paddingValue;
};

// What fills the last block is not to be relied on, so it is NaNs unless padding is asked for.
template <class T>
void DataCopyPad(const LocalTensor<T> &to, const GlobalTensor<T> &from,
                 const DataCopyExtParams &run, const DataCopyPadExtParams<T> &pad)
{
    standin::require(pad.leftPadding == 0, "padding on the left is not implemented");
    standin::require(pad.rightPadding * sizeof(T) <= standin::BLOCK_BYTES,
                     "padding is at most 32 bytes");
    size_t padded = standin::whole_blocks(run.blockLen + pad.rightPadding * sizeof(T));
    memset(to.operand(padded / sizeof(T)), 0xFF, padded);
    memcpy(to.start, from.operand(run.elements<T>()), run.blockLen);
    for (size_t i = run.elements<T>(); pad.isPad && pad.rightPadding && i < padded / sizeof(T); i++)
        to.operand(0)[i] = pad.paddingValue;
}

template <class T>
void DataCopyPad(const GlobalTensor<T> &to, const LocalTensor<T> &from,
                 const DataCopyExtParams &run)
{
    memcpy(to.operand(run.elements<T>()), from.operand(run.elements<T>()), run.blockLen);
}

// Either way. The count is rounded down to whole blocks.
template <class T, template <class> class To, template <class> class From>
void DataCopy(const To<T> &to, const From<T> &from, uint32_t count)
{
    count -= count % (standin::BLOCK_BYTES / sizeof(T));
    memcpy(to.operand(count), from.operand(count), count * sizeof(T));
}

template <class T, class Function, class... Sources>
void each(const LocalTensor<T> &to, size_t count, Function function, const Sources &...sources)
{
    [&](T *results, const auto *...values) {
        for (size_t i = 0; i < count; i++)
            results[i] = static_cast<T>(function(values[i]...));
    }(to.operand(count), sources.operand(count)...);
}

template <class T, class U>
void Cast(const LocalTensor<T> &to, const LocalTensor<U> &from, RoundMode mode, uint32_t count)
{
    standin::require(sizeof(T) < sizeof(U) || mode == RoundMode::CAST_NONE,
                     "a widening Cast takes only CAST_NONE");
    each(
        to, count, [](U value) { return value; }, from);
}

template <class T>
void Add(const LocalTensor<T> &to, const LocalTensor<T> &a, const LocalTensor<T> &b, int32_t count)
{
    each(to, count, std::plus<T>(), a, b);
}

template <class T>
void Mul(const LocalTensor<T> &to, const LocalTensor<T> &a, const LocalTensor<T> &b, int32_t count)
{
    each(to, count, std::multiplies<T>(), a, b);
}

template <class T>
void Adds(const LocalTensor<T> &to, const LocalTensor<T> &from, const T &scalar, int32_t count)
{
    each(
        to, count, [=](T value) { return value + scalar; }, from);
}

template <class T>
void Muls(const LocalTensor<T> &to, const LocalTensor<T> &from, const T &scalar, int32_t count)
{
    each(
        to, count, [=](T value) { return value * scalar; }, from);
}

template <class T> void Sqrt(const LocalTensor<T> &to, const LocalTensor<T> &from, int32_t count)
{
    each(
        to, count, [](T value) { return sqrtf(value); }, from);
}

// The scratch needs an element for each repeat of 256 bytes, and is left spoiled.
template <class T>
void ReduceSum(const LocalTensor<T> &to, const LocalTensor<T> &from, const LocalTensor<T> &scratch,
               int32_t count)
{
    size_t repeats = (count * sizeof(T) + standin::REPEAT_BYTES - 1) / standin::REPEAT_BYTES;
    const T *values = from.operand(count);
    T sum = 0;
    for (int32_t i = 0; i < count; i++)
        sum += values[i];
    memset(scratch.operand(repeats), 0xFF, repeats * sizeof(T));
    *to.operand(1) = sum;
}

template <class T>
void Div(const LocalTensor<T> &to, const LocalTensor<T> &a, const LocalTensor<T> &b, int32_t count)
{
    each(to, count, std::divides<T>(), a, b);
}

template <class T> void Duplicate(const LocalTensor<T> &to, const T &scalar, int32_t count)
{
    each(to, count, [=] { return scalar; });
}

// Only the counter mode is implemented: the mask is a number of elements, and repeats are ignored.
inline void SetMaskCount()
{
    standin::mask_counts = true;
}

inline void SetMaskNorm()
{
    standin::mask_counts = false;
}

inline void ResetMask()
{
    standin::mask_count = 0;
}

template <class T, MaskMode mode> void SetVectorMask(int32_t count)
{
    standin::require(mode == MaskMode::COUNTER && standin::mask_counts,
                     "a count of elements needs SetMaskCount");
    standin::mask_count = count;
}

// One sum for each `group_bytes` of the masked elements, stored side by side.
template <class T>
void sum_groups(const LocalTensor<T> &to, const LocalTensor<T> &from, size_t group_bytes,
                bool is_dense)
{
    standin::require(standin::mask_counts && standin::mask_count && is_dense,
                     "only dense reductions in the counter mode are implemented");
    size_t count = standin::mask_count, group = group_bytes / sizeof(T);
    const T *values = from.operand(count);
    T *sums = to.operand((count + group - 1) / group);
    for (size_t first = 0; first < count; first += group) {
        T sum = 0;
        for (size_t i = first; i < count && i < first + group; i++)
            sum += values[i];
        sums[first / group] = sum;
    }
}

template <class T, bool sets_mask>
void BlockReduceSum(const LocalTensor<T> &to, const LocalTensor<T> &from, int32_t, int32_t,
                    int32_t to_stride, int32_t block_stride, int32_t repeat_stride)
{
    sum_groups(to, from, standin::BLOCK_BYTES,
               !sets_mask && to_stride == 1 && block_stride == 1 && repeat_stride == 8);
}

template <class T, bool sets_mask>
void WholeReduceSum(const LocalTensor<T> &to, const LocalTensor<T> &from, int32_t, int32_t,
                    int32_t to_stride, int32_t block_stride, int32_t repeat_stride)
{
    sum_groups(to, from, standin::REPEAT_BYTES,
               !sets_mask && to_stride == 1 && block_stride == 1 && repeat_stride == 8);
}
} // namespace AscendC
