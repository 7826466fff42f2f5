#pragma once

#include <ATen/ATen.h>

namespace at
{
/* A GPU sums floats as floats, and the CPU as doubles. */
template <class T, bool is_cuda>
using acc_type = std::conditional_t<
    std::is_same_v<T, bool>, bool,
    std::conditional_t<
        std::is_integral_v<T>, int64_t,
        std::conditional_t<std::is_same_v<T, double> || (std::is_same_v<T, float> && !is_cuda),
                           double, float>>>;
} // namespace at
