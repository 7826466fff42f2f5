/* TensorOptions, and the two older descriptions of a tensor's type. */
#pragma once

#include "kjudge/values.h"

namespace caffe2
{
class TypeMeta
{
  public:
    static TypeMeta fromScalarType(c10::ScalarType type)
    {
        TypeMeta self;
        self.type = type;
        return self;
    }
    c10::ScalarType toScalarType() const
    {
        return type;
    }
    size_t itemsize() const
    {
        return c10::elementSize(type);
    }

  private:
    c10::ScalarType type = c10::kFloat;
};

#define KJUDGE_COMPARE(A, B, is_equal)                                                             \
    inline bool operator==(A a, B b)                                                               \
    {                                                                                              \
        return is_equal;                                                                           \
    }                                                                                              \
    inline bool operator!=(A a, B b)                                                               \
    {                                                                                              \
        return !(is_equal);                                                                        \
    }
KJUDGE_COMPARE(TypeMeta, TypeMeta, a.toScalarType() == b.toScalarType())
KJUDGE_COMPARE(TypeMeta, c10::ScalarType, a.toScalarType() == b)
KJUDGE_COMPARE(c10::ScalarType, TypeMeta, a == b.toScalarType())
#undef KJUDGE_COMPARE
} // namespace caffe2

namespace c10
{
class TensorOptions
{
  public:
    TensorOptions() = default;
    TensorOptions(ScalarType type) : type(type) {}
    TensorOptions(caffe2::TypeMeta meta) : type(meta.toScalarType()) {}
    TensorOptions(Layout) {}
    TensorOptions(MemoryFormat format) : format(format) {}
    template <class... Part, class = std::enable_if_t<std::is_constructible_v<Device, Part &&...>>>
    TensorOptions(Part &&...parts) : place(Device(std::forward<Part>(parts)...))
    {
    }

#define KJUDGE_SETTER(name, T, statement)                                                          \
    TensorOptions name(T value) const                                                              \
    {                                                                                              \
        TensorOptions copy = *this;                                                                \
        statement;                                                                                 \
        return copy;                                                                               \
    }
    KJUDGE_SETTER(dtype, optional<ScalarType>, copy.type = value)
    KJUDGE_SETTER(dtype, caffe2::TypeMeta, copy.type = value.toScalarType())
    KJUDGE_SETTER(device, optional<Device>, copy.place = value)
    KJUDGE_SETTER(memory_format, optional<MemoryFormat>, copy.format = value)
    KJUDGE_SETTER(pinned_memory, optional<bool>, copy.is_pinned = value)
    KJUDGE_SETTER(layout, optional<Layout>, (void)value)
    KJUDGE_SETTER(requires_grad, optional<bool>, (void)value)
#undef KJUDGE_SETTER
    template <class... Part> TensorOptions device(Part &&...parts) const
    {
        return device(optional<Device>(std::in_place, std::forward<Part>(parts)...));
    }

    caffe2::TypeMeta dtype() const
    {
        return caffe2::TypeMeta::fromScalarType(type.value_or(kFloat));
    }
    Device device() const
    {
        return place.value_or(kCPU);
    }

    /* What PyTorch's declarations of operators take apart. */
#define KJUDGE_GETTER(name, T, value)                                                              \
    optional<T> name() const                                                                       \
    {                                                                                              \
        return value;                                                                              \
    }
    KJUDGE_GETTER(dtype_opt, ScalarType, type)
    KJUDGE_GETTER(device_opt, Device, place)
    KJUDGE_GETTER(layout_opt, Layout, nullopt)
    KJUDGE_GETTER(pinned_memory_opt, bool, is_pinned)
    KJUDGE_GETTER(memory_format_opt, MemoryFormat, format)
#undef KJUDGE_GETTER

  private:
    optional<ScalarType> type;
    optional<Device> place;
    optional<MemoryFormat> format;
    optional<bool> is_pinned;
};

inline TensorOptions dtype(ScalarType type)
{
    return type;
}

inline TensorOptions dtype(caffe2::TypeMeta type)
{
    return type;
}

inline TensorOptions device(Device place)
{
    return place;
}

inline TensorOptions requires_grad(bool = true)
{
    return {};
}
} // namespace c10

namespace at
{
class DeprecatedTypeProperties
{
  public:
    DeprecatedTypeProperties(ScalarType type, DeviceType place) : type(type), place(place) {}
    bool is_cuda() const
    {
        return place == kCUDA;
    }
    ScalarType scalarType() const
    {
        return type;
    }
    bool operator==(const DeprecatedTypeProperties &other) const
    {
        return type == other.type && place == other.place;
    }
    bool operator!=(const DeprecatedTypeProperties &other) const
    {
        return !(*this == other);
    }
    operator TensorOptions() const
    {
        return TensorOptions(type).device(place);
    }

  private:
    ScalarType type;
    DeviceType place;
};
} // namespace at
