#pragma once

#include <ATen/ATen.h>

namespace torch
{
using namespace at;
using Dtype = ScalarType;

constexpr Dtype kUInt8 = kByte, kInt8 = kChar, kInt16 = kShort, kInt32 = kInt, kInt64 = kLong;
constexpr Dtype kU8 = kByte, kI8 = kChar, kI16 = kShort, kI32 = kInt, kI64 = kLong;
constexpr Dtype kFloat16 = kHalf, kFloat32 = kFloat, kFloat64 = kDouble;
constexpr Dtype kF16 = kHalf, kF32 = kFloat, kF64 = kDouble;

template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
Tensor tensor(T value, const TensorOptions &options = {})
{
    return Tensor(kjudge::ask("tensor_of", {value, options.dtype_opt(), options.device_opt()}));
}

template <class T> Tensor tensor(const std::vector<T> &values, const TensorOptions &options = {})
{
    return Tensor(kjudge::ask("tensor_of", {values, options.dtype_opt(), options.device_opt()}));
}

template <class T> Tensor tensor(std::initializer_list<T> values, const TensorOptions &options = {})
{
    return tensor(std::vector<T>(values), options);
}
} // namespace torch
