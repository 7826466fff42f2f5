/* The small types that describe a tensor. Enumerations have PyTorch's own numbers. */
#pragma once

#include <array>

#include <c10/macros/Macros.h>

#include "kjudge/python.h"

namespace c10
{
using std::make_optional;
using std::nullopt;
using std::optional;
using std::string_view;

/* PyTorch's own headers define these, for a source that names one. */
struct Half;
struct BFloat16;
struct Float8_e5m2;
struct Float8_e4m3fn;

#define KJUDGE_SCALAR_TYPES(X)                                                                     \
    X(Byte, 0, uint8_t, 1)                                                                         \
    X(Char, 1, int8_t, 1)                                                                          \
    X(Short, 2, int16_t, 2)                                                                        \
    X(Int, 3, int, 4)                                                                              \
    X(Long, 4, int64_t, 8)                                                                         \
    X(Half, 5, c10::Half, 2)                                                                       \
    X(Float, 6, float, 4)                                                                          \
    X(Double, 7, double, 8)                                                                        \
    X(Bool, 11, bool, 1)                                                                           \
    X(BFloat16, 15, c10::BFloat16, 2)                                                              \
    X(Float8_e5m2, 23, c10::Float8_e5m2, 1)                                                        \
    X(Float8_e4m3fn, 24, c10::Float8_e4m3fn, 1)                                                    \
    X(UInt16, 27, uint16_t, 2)                                                                     \
    X(UInt32, 28, uint32_t, 4)                                                                     \
    X(UInt64, 29, uint64_t, 8)

enum class ScalarType : int8_t {
#define KJUDGE_ROW(name, number, T, bytes) name = number,
    KJUDGE_SCALAR_TYPES(KJUDGE_ROW)
#undef KJUDGE_ROW
};

template <class T> struct CppTypeToScalarType {
    static_assert(kjudge::never<T>,
                  KJUDGE_REFUSED "no tensor has elements of this type. Ask for at::Half, "
                                 "at::BFloat16, int64_t or float, and cast the pointer");
    static constexpr ScalarType value = ScalarType::Byte;
};

namespace impl
{
template <ScalarType> struct ScalarTypeToCPPType;
}

#define KJUDGE_ROW(name, number, T, bytes)                                                         \
    constexpr ScalarType k##name = ScalarType::name;                                               \
    template <> struct CppTypeToScalarType<T> {                                                    \
        static constexpr ScalarType value = ScalarType::name;                                      \
    };                                                                                             \
    template <> struct impl::ScalarTypeToCPPType<ScalarType::name> {                               \
        using type = T;                                                                            \
    };
KJUDGE_SCALAR_TYPES(KJUDGE_ROW)
#undef KJUDGE_ROW

inline const char *toString(ScalarType type)
{
#define KJUDGE_ROW(name, number, T, bytes) type == k##name ? #name:
    return KJUDGE_SCALAR_TYPES(KJUDGE_ROW) "another type";
#undef KJUDGE_ROW
}

inline size_t elementSize(ScalarType type)
{
#define KJUDGE_ROW(name, number, T, bytes) type == k##name ? bytes:
    return KJUDGE_SCALAR_TYPES(KJUDGE_ROW)(kjudge::fail("unknown element type"), 0);
#undef KJUDGE_ROW
}

inline bool isFloatingType(ScalarType type)
{
    return type == kFloat || type == kDouble || type == kHalf || type == kBFloat16 ||
           type == kFloat8_e5m2 || type == kFloat8_e4m3fn;
}

enum class Layout : int8_t { Strided };
constexpr Layout kStrided = Layout::Strided;
enum class MemoryFormat : int8_t { Contiguous, Preserve, ChannelsLast, ChannelsLast3d };
enum class DeviceType : int8_t { CPU, CUDA };
constexpr DeviceType kCPU = DeviceType::CPU, kCUDA = DeviceType::CUDA;
using DeviceIndex = int8_t;

class Device
{
  public:
    Device(DeviceType type, DeviceIndex index = -1) : kind(type), number(index) {}
    Device(const std::string &text)
    {
        kjudge::Object parts = kjudge::ask("parse_device", {text});
        kind = kjudge::as<bool>(parts[0]) ? kCUDA : kCPU, number = kjudge::as<int>(parts[1]);
    }
    bool operator==(const Device &other) const
    {
        return kind == other.kind && number == other.number;
    }
    bool operator!=(const Device &other) const
    {
        return !(*this == other);
    }
    DeviceType type() const
    {
        return kind;
    }
    DeviceIndex index() const
    {
        return number;
    }
    bool has_index() const
    {
        return number != -1;
    }
    bool is_cuda() const
    {
        return kind == kCUDA;
    }
    bool is_cpu() const
    {
        return kind == kCPU;
    }
    std::string str() const
    {
        return (is_cuda() ? "cuda" : "cpu") + (has_index() ? ":" + std::to_string(number) : "");
    }

  private:
    DeviceType kind;
    DeviceIndex number;
};

template <class T> class ArrayRef
{
  public:
    using value_type = T;
    using iterator = const T *;
    using const_iterator = const T *;

    constexpr ArrayRef() {}
    constexpr ArrayRef(const T &one) : first(&one), count(1) {}
    constexpr ArrayRef(const T *start, size_t size) : first(start), count(size) {}
    constexpr ArrayRef(const T *start, const T *end) : first(start), count(end - start) {}
    template <class A> ArrayRef(const std::vector<T, A> &all) : ArrayRef(all.data(), all.size()) {}
    template <size_t N> constexpr ArrayRef(const std::array<T, N> &all) : ArrayRef(all.data(), N) {}
    template <size_t N> constexpr ArrayRef(const T (&all)[N]) : first(all), count(N) {}
    constexpr ArrayRef(const std::initializer_list<T> &all) : ArrayRef(all.begin(), all.size()) {}

    constexpr const T *begin() const
    {
        return first;
    }
    constexpr const T *end() const
    {
        return first + count;
    }
    constexpr const T *data() const
    {
        return first;
    }
    constexpr size_t size() const
    {
        return count;
    }
    constexpr bool empty() const
    {
        return count == 0;
    }
    constexpr const T &operator[](size_t index) const
    {
        return first[index];
    }
    const T &at(size_t index) const
    {
        return *slice(index, 1).first;
    }
    const T &front() const
    {
        return at(0);
    }
    const T &back() const
    {
        return at(count - 1);
    }
    ArrayRef slice(size_t start, size_t size) const
    {
        if (start > count || size > count - start)
            kjudge::fail("ArrayRef: the index is out of range");
        return ArrayRef(first + start, size);
    }
    ArrayRef slice(size_t start) const
    {
        return slice(start, count - start);
    }
    std::vector<T> vec() const
    {
        return std::vector<T>(begin(), end());
    }
    bool equals(ArrayRef other) const
    {
        return vec() == other.vec();
    }

  private:
    const T *first = nullptr;
    size_t count = 0;
};

#define KJUDGE_COMPARE(A, B)                                                                       \
    template <class T> bool operator==(A a, B b)                                                   \
    {                                                                                              \
        return ArrayRef<T>(a).equals(b);                                                           \
    }                                                                                              \
    template <class T> bool operator!=(A a, B b)                                                   \
    {                                                                                              \
        return !ArrayRef<T>(a).equals(b);                                                          \
    }
KJUDGE_COMPARE(ArrayRef<T>, ArrayRef<T>)
KJUDGE_COMPARE(ArrayRef<T>, const std::vector<T> &)
KJUDGE_COMPARE(const std::vector<T> &, ArrayRef<T>)
#undef KJUDGE_COMPARE

using IntArrayRef = ArrayRef<int64_t>;

struct OptionalIntArrayRef : std::optional<IntArrayRef> {
    OptionalIntArrayRef() = default;
    OptionalIntArrayRef(std::nullopt_t) {}
    OptionalIntArrayRef(const int64_t &one) : optional(IntArrayRef(one)) {}
    OptionalIntArrayRef(const std::initializer_list<int64_t> &all) : optional(IntArrayRef(all)) {}
    OptionalIntArrayRef(const std::vector<int64_t> &all) : optional(IntArrayRef(all)) {}
    OptionalIntArrayRef(IntArrayRef all) : optional(all) {}
};

class Scalar
{
  public:
    Scalar() = default;
    template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
    Scalar(T value)
        : real(value), whole(std::is_integral_v<T> ? int64_t(value) : 0),
          kind(std::is_same_v<T, bool> ? kBool
               : std::is_integral_v<T> ? kLong
                                       : kDouble)
    {
    }
    template <class T, decltype(T::from_bits(), 0) = 0> Scalar(T value) : Scalar(float(value)) {}

    template <class T> T to() const
    {
        return kind == kDouble ? T(real) : T(whole);
    }
    ScalarType type() const
    {
        return kind;
    }
#define KJUDGE_GETTER(name, T)                                                                     \
    T name() const                                                                                 \
    {                                                                                              \
        return to<T>();                                                                            \
    }
    KJUDGE_GETTER(toFloat, float)
    KJUDGE_GETTER(toDouble, double)
    KJUDGE_GETTER(toInt, int)
    KJUDGE_GETTER(toLong, int64_t)
    KJUDGE_GETTER(toBool, bool)
#undef KJUDGE_GETTER

  private:
    double real = 0;
    int64_t whole = 0;
    ScalarType kind = kLong;
};
} // namespace c10

namespace kjudge
{
template <class T> struct Convert<T, std::enable_if_t<std::is_enum_v<T>>> {
    static Object to(T value)
    {
        return Value(int(value));
    }
};

template <> struct Convert<c10::Device> {
    static Object to(c10::Device device)
    {
        return Value(device.str());
    }
};

template <class T> struct Convert<c10::ArrayRef<T>> {
    static Object to(c10::ArrayRef<T> items)
    {
        return tuple_from(items);
    }
};

template <> struct Convert<c10::OptionalIntArrayRef> : Convert<std::optional<c10::IntArrayRef>> {
};

template <> struct Convert<c10::Scalar> {
    static Object to(const c10::Scalar &value)
    {
        return value.type() == c10::kDouble ? Value(value.toDouble())
               : value.type() == c10::kLong ? Value(value.toLong())
                                            : Value(value.toBool());
    }
    static c10::Scalar from(const Object &value)
    {
        if (as<bool>(ask("is_whole", {value})))
            return as<int64_t>(value);
        return as<double>(value);
    }
    static std::string kind()
    {
        return "Scalar";
    }
};
} // namespace kjudge
