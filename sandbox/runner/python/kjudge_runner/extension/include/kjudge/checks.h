/* TORCH_CHECK and its kin, with messages that need no <sstream>. */
#pragma once

#include <cstdio>
#include <iosfwd>

#include "kjudge/options.h"

namespace kjudge
{
template <class T> std::string text_of(const T &value)
{
    if constexpr (std::is_convertible_v<T, std::string_view>) {
        return std::string(std::string_view(value));
    } else if constexpr (std::is_same_v<T, char>) {
        return std::string(1, value);
    } else if constexpr (std::is_floating_point_v<T>) {
        char digits[32];
        snprintf(digits, sizeof digits, "%g", double(value));
        return digits;
    } else if constexpr (std::is_same_v<T, c10::ScalarType>) {
        return c10::toString(value);
    } else if constexpr (std::is_same_v<T, caffe2::TypeMeta>) {
        return c10::toString(value.toScalarType());
    } else if constexpr (std::is_same_v<T, c10::Device>) {
        return value.str();
    } else if constexpr (std::is_same_v<T, c10::TensorOptions>) {
        return "TensorOptions(dtype=" + text_of(value.dtype()) +
               ", device=" + text_of(value.device()) + ")";
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
        return std::to_string((long long)value);
    } else {
        std::string text;
        for (int64_t size : c10::IntArrayRef(value))
            text += (text.empty() ? "" : ", ") + std::to_string(size);
        return "[" + text + "]";
    }
}

[[noreturn]] inline void fail_check(const char *condition, const std::string &message)
{
    fail(message.empty() ? "Expected " + std::string(condition) + " to be true" : message);
}
} // namespace kjudge

namespace c10
{
template <class... Part> std::string str(const Part &...parts)
{
    return (std::string() + ... + kjudge::text_of(parts));
}
} // namespace c10

#define KJUDGE_PRINTABLE(space, T)                                                                 \
    namespace space                                                                                \
    {                                                                                              \
    template <class Traits>                                                                        \
    std::basic_ostream<char, Traits> &operator<<(std::basic_ostream<char, Traits> &out, T value)   \
    {                                                                                              \
        return out << kjudge::text_of(value);                                                      \
    }                                                                                              \
    }
KJUDGE_PRINTABLE(c10, IntArrayRef)
KJUDGE_PRINTABLE(c10, ScalarType)
KJUDGE_PRINTABLE(c10, Device)
KJUDGE_PRINTABLE(c10, TensorOptions)
KJUDGE_PRINTABLE(caffe2, TypeMeta)
#undef KJUDGE_PRINTABLE

/* A bare `if`, as in PyTorch, so the semicolon after it may be left out. */
#define TORCH_CHECK(condition, ...)                                                                \
    if (!(condition)) {                                                                            \
        ::kjudge::fail_check(#condition, ::c10::str(__VA_ARGS__));                                 \
    }
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
#define TORCH_CHECK_VALUE TORCH_CHECK
#define TORCH_CHECK_TYPE TORCH_CHECK
#define TORCH_CHECK_INDEX TORCH_CHECK
#define TORCH_CHECK_EQ(a, b) TORCH_CHECK((a) == (b))
#define TORCH_CHECK_NE(a, b) TORCH_CHECK((a) != (b))
#define TORCH_CHECK_LE(a, b) TORCH_CHECK((a) <= (b))
#define TORCH_CHECK_LT(a, b) TORCH_CHECK((a) < (b))
#define TORCH_CHECK_GE(a, b) TORCH_CHECK((a) >= (b))
#define TORCH_CHECK_GT(a, b) TORCH_CHECK((a) > (b))
#define TORCH_WARN(...) fprintf(stderr, "warning: %s\n", ::c10::str(__VA_ARGS__).c_str());
#define AT_ASSERT(...)                                                                             \
    do {                                                                                           \
        TORCH_CHECK(__VA_ARGS__)                                                                   \
    } while (false)
#define AT_ASSERTM AT_ASSERT
#define AT_ERROR(...) AT_ASSERT(false, __VA_ARGS__)
