/* a[i][j] on a tensor's memory. A packed accessor holds its sizes, so a kernel can take it. */
#pragma once

#include <cstddef>
#include <cstdint>

#include <c10/macros/Macros.h>

namespace at
{
template <class T> struct DefaultPtrTraits {
    typedef T *PtrType;
};

#ifdef __CUDACC__
template <class T> struct RestrictPtrTraits {
    typedef T *__restrict__ PtrType;
};
#endif

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
class TensorAccessor
{
  public:
    using PtrType = typename Traits<T>::PtrType;
    C10_HOST_DEVICE TensorAccessor(PtrType start, const Index *sizes, const Index *strides)
        : start(start), counts(sizes), steps(strides)
    {
    }
    C10_HOST_DEVICE Index size(Index axis) const
    {
        return counts[axis];
    }
    C10_HOST_DEVICE Index stride(Index axis) const
    {
        return steps[axis];
    }
    C10_HOST_DEVICE T *data() const
    {
        return start;
    }
    C10_HOST_DEVICE decltype(auto) operator[](Index index) const
    {
        if constexpr (N == 1)
            return (start[steps[0] * index]);
        else
            return TensorAccessor<T, N - 1, Traits, Index>(start + steps[0] * index, counts + 1,
                                                           steps + 1);
    }

  private:
    PtrType start;
    const Index *counts, *steps;
};

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
class GenericPackedTensorAccessor
{
  public:
    using PtrType = typename Traits<T>::PtrType;
    GenericPackedTensorAccessor(PtrType start, const int64_t *sizes, const int64_t *strides)
        : start(start)
    {
        for (size_t axis = 0; axis < N; axis++)
            counts[axis] = sizes[axis], steps[axis] = strides[axis];
    }
    C10_HOST_DEVICE Index size(Index axis) const
    {
        return counts[axis];
    }
    C10_HOST_DEVICE Index stride(Index axis) const
    {
        return steps[axis];
    }
    C10_HOST_DEVICE T *data() const
    {
        return start;
    }
    C10_DEVICE decltype(auto) operator[](Index index) const
    {
        return TensorAccessor<T, N, Traits, Index>(start, counts, steps)[index];
    }

  private:
    PtrType start;
    Index counts[N], steps[N];
};

template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor32 = GenericPackedTensorAccessor<T, N, Traits, int32_t>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits>
using PackedTensorAccessor64 = GenericPackedTensorAccessor<T, N, Traits, int64_t>;
template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,
          class Index = int64_t>
using PackedTensorAccessor = GenericPackedTensorAccessor<T, N, Traits, Index>;
} // namespace at
