/* Warp matrix functions. A fragment is spread over the lanes as kjemu_fragment_row says. */
#pragma once

#include "cuda_bf16.h"

namespace nvcuda
{
namespace wmma
{
struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;

namespace precision
{
struct tf32;
}

enum layout_t { mem_row_major, mem_col_major };

template <class Use, int m, int n, int k, class T, class Layout = void> struct fragment {
    static constexpr bool is_a = std::is_same_v<Use, matrix_a>,
                          is_b = std::is_same_v<Use, matrix_b>;
    static constexpr bool is_tf32 = std::is_same_v<T, precision::tf32>;
    static_assert(m * n == 256 && m % 8 == 0 && n % 8 == 0 && (k == 16 || (k == 8 && m == 16)),
                  "a wmma fragment of this shape");

    using element_type = T;
    using storage_element_type = std::conditional_t<is_tf32, float, T>;

    static constexpr int rows = is_b ? n : m, columns = is_a || is_b ? k : n;
    static constexpr int distinct = rows * columns / warpSize;

    /* Operands of halves always have 16, some of them copies. */
    static constexpr int num_elements = (is_a || is_b) && std::is_same_v<T, __half> ? 16 : distinct;
    static constexpr int num_storage_elements = num_elements;

    alignas(8) storage_element_type x[num_elements];
};

inline float __float_to_tf32(float x)
{
    return isfinite(x) ? __uint_as_float((__float_as_uint(x) + 0x1000) & ~0x1fffu) : x;
}

namespace detail
{
/* Calls `visit` with each element's number and its place in memory. The lanes meet before and
 * after, as these instructions make them do. */
template <class Fragment, class T, class Visit>
inline void each_element(T *start, unsigned stride, bool by_rows, Visit visit)
{
    if (uintptr_t(start) % 16)
        kjemu_fault(
            "gives wmma a matrix at a misaligned address: it must be a multiple of 32 bytes");
    if (stride * sizeof(T) % 16)
        kjemu_fault("gives wmma a leading dimension that is not a multiple of 16 bytes");
    __syncwarp();
    for (int i = 0, lane = kjemu::lane(); i < Fragment::distinct; i++) {
        size_t row = kjemu_fragment_row(Fragment::rows, lane, i);
        size_t column = kjemu_fragment_column(Fragment::rows, lane, i);
        visit(i, start[by_rows != Fragment::is_b ? row * stride + column : column * stride + row]);
    }
    __syncwarp();
}

template <class Fragment> inline void unpack(const Fragment &from, double *to)
{
    for (int i = 0; i < Fragment::distinct; i++) {
        if constexpr (Fragment::is_tf32)
            to[i] = __uint_as_float(__float_as_uint(from.x[i]) & ~0x1fffu);
        else
            to[i] = from.x[i];
    }
}
} // namespace detail

template <class Fragment>
inline void fill_fragment(Fragment &to, const typename Fragment::storage_element_type &value)
{
    for (auto &element : to.x)
        element = value;
}

template <class Fragment>
inline void load_matrix_sync(Fragment &to, const typename Fragment::storage_element_type *from,
                             unsigned stride, layout_t layout)
{
    detail::each_element<Fragment>(from, stride, layout == mem_row_major,
                                   [&](int i, const auto &place) { to.x[i] = place; });
    for (int i = Fragment::distinct; i < Fragment::num_elements; i++)
        to.x[i] = to.x[i - Fragment::distinct];
}

template <class Use, int m, int n, int k, class T, class Layout>
inline void
load_matrix_sync(fragment<Use, m, n, k, T, Layout> &to,
                 const typename fragment<Use, m, n, k, T, Layout>::storage_element_type *from,
                 unsigned stride)
{
    load_matrix_sync(to, from, stride,
                     std::is_same_v<Layout, row_major> ? mem_row_major : mem_col_major);
}

template <int m, int n, int k, class T>
inline void store_matrix_sync(T *to, const fragment<accumulator, m, n, k, T> &from, unsigned stride,
                              layout_t layout)
{
    detail::each_element<fragment<accumulator, m, n, k, T>>(
        to, stride, layout == mem_row_major, [&](int i, T &place) { place = from.x[i]; });
}

template <int m, int n, int k, class Result, class T, class LayoutA, class LayoutB, class Addend>
inline void mma_sync(fragment<accumulator, m, n, k, Result> &d,
                     const fragment<matrix_a, m, n, k, T, LayoutA> &a,
                     const fragment<matrix_b, m, n, k, T, LayoutB> &b,
                     const fragment<accumulator, m, n, k, Addend> &c, bool saturates = false)
{
    if (saturates)
        kjemu_unsupported("mma_sync with saturation");
    kjemu_mma part;
    part.m = m, part.n = n, part.k = k;
    detail::unpack(a, part.a);
    detail::unpack(b, part.b);
    detail::unpack(c, part.c);
    kjemu_warp(KJEMU_MMA, ~0u, uintptr_t(&part), 0);
    for (int i = 0; i < d.num_elements; i++)
        d.x[i] = Result(part.c[i]);
}
} // namespace wmma
} // namespace nvcuda
