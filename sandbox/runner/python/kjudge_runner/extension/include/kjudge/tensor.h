/* at::Tensor: a reference to Python's tensor, with a copy of its description. */
#pragma once

#include "kjudge/accessors.h"
#include "kjudge/checks.h"

namespace kjudge
{
/* Set when a tensor's memory is asked for, which is how a kernel for the CPU shows itself. */
inline bool has_given_memory;

/* Shared by the copies of a Tensor. Reading it needs no Python, so any thread may. */
struct Described {
    Object tensor;
    long users = 1;
    c10::ScalarType type;
    int card; /* -1 for the host */
    bool is_contiguous;
    int64_t count;
    std::vector<int64_t> sizes, strides;
    Object memory; /* a tuple that starts with the address; None until an emulator is asked */
    void *address;

    void read()
    {
        Object facts = ask("describe", {tensor});
        type = c10::ScalarType(as<int>(facts[0])), card = as<int>(facts[1]);
        is_contiguous = as<bool>(facts[2]), count = as<int64_t>(facts[3]);
        sizes = as<std::vector<int64_t>>(facts[4]), strides = as<std::vector<int64_t>>(facts[5]);
        keep(facts[6]);
    }
    void keep(const Object &found)
    {
        memory = found;
        address = memory.is_none() ? nullptr : (void *)as<intptr_t>(memory[0]);
    }
};
} // namespace kjudge

namespace at
{
class Tensor;
using TensorList = ArrayRef<Tensor>;
using ITensorListRef = TensorList;
struct Generator;

namespace Reduction
{
enum Reduction { None, Mean, Sum };
}

#define KJUDGE_FACT(T, name, value)                                                                \
    T name() const                                                                                 \
    {                                                                                              \
        return value;                                                                              \
    }

class Tensor
{
  public:
    Tensor() = default;
    explicit Tensor(const kjudge::Object &tensor)
    {
        if (tensor.is_none())
            return;
        shared = new kjudge::Described{tensor};
        shared->read();
    }
    Tensor(const Tensor &other) : shared(other.shared)
    {
        if (shared)
            __atomic_add_fetch(&shared->users, 1, __ATOMIC_RELAXED);
    }
    ~Tensor()
    {
        if (shared && __atomic_sub_fetch(&shared->users, 1, __ATOMIC_ACQ_REL) == 0)
            delete shared;
    }
    Tensor &operator=(const Tensor &other) &
    {
        Tensor copy = other;
        std::swap(shared, copy.shared);
        return *this;
    }
    /* As in x[0] = y. */
    Tensor &operator=(const Tensor &other) &&;
    Tensor &operator=(const Scalar &value) &&;

    kjudge::Described &kjudge_facts() const
    {
        if (!shared)
            kjudge::fail("the tensor is undefined");
        return *shared;
    }

    KJUDGE_FACT(bool, defined, shared)
    KJUDGE_FACT(IntArrayRef, sizes, shared ? IntArrayRef(shared->sizes) : IntArrayRef())
    KJUDGE_FACT(IntArrayRef, strides, kjudge_facts().strides)
    KJUDGE_FACT(int64_t, dim, sizes().size())
    KJUDGE_FACT(int64_t, ndimension, dim())
    KJUDGE_FACT(int64_t, numel, shared ? shared->count : 0)
    KJUDGE_FACT(ScalarType, scalar_type, kjudge_facts().type)
    KJUDGE_FACT(caffe2::TypeMeta, dtype, caffe2::TypeMeta::fromScalarType(scalar_type()))
    KJUDGE_FACT(DeprecatedTypeProperties, type,
                DeprecatedTypeProperties(scalar_type(), device().type()))
    KJUDGE_FACT(int64_t, element_size, elementSize(scalar_type()))
    KJUDGE_FACT(size_t, itemsize, element_size())
    KJUDGE_FACT(size_t, nbytes, numel() * itemsize())
    KJUDGE_FACT(bool, is_floating_point, isFloatingType(scalar_type()))
    KJUDGE_FACT(bool, is_cuda, shared && shared->card >= 0)
    KJUDGE_FACT(bool, is_cpu, shared && shared->card < 0)
    KJUDGE_FACT(DeviceIndex, get_device, kjudge_facts().card)
    KJUDGE_FACT(Device, device, Device(is_cuda() ? kCUDA : kCPU, get_device()))
    KJUDGE_FACT(Layout, layout, kStrided)
    KJUDGE_FACT(TensorOptions, options, TensorOptions(scalar_type()).device(device()))
    KJUDGE_FACT(Tensor, cuda, to(options().device(kCUDA)))
    KJUDGE_FACT(Tensor, cpu, to(options().device(kCPU)))
    KJUDGE_FACT(void *, mutable_data_ptr, data_ptr())
    KJUDGE_FACT(const void *, const_data_ptr, data_ptr())

    int64_t size(int64_t axis) const
    {
        return sizes()[wrapped(axis)];
    }
    int64_t stride(int64_t axis) const
    {
        return strides()[wrapped(axis)];
    }
    bool is_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
    Tensor contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;
    Tensor toType(ScalarType type) const
    {
        return to(type);
    }
    Tensor to(caffe2::TypeMeta type, bool non_blocking = false, bool copy = false) const
    {
        return to(type.toScalarType(), non_blocking, copy);
    }
    Tensor to(Device place, caffe2::TypeMeta type, bool non_blocking = false,
              bool copy = false) const
    {
        return to(place, type.toScalarType(), non_blocking, copy);
    }
    template <class T> T item() const
    {
        (void)CppTypeToScalarType<T>::value;
        return item().to<T>();
    }

    void *data_ptr() const;
    template <class T> T *data_ptr() const
    {
        return static_cast<T *>(typed_memory(CppTypeToScalarType<T>::value));
    }
    template <class T> T *data() const
    {
        return data_ptr<T>();
    }
    template <class T> T *mutable_data_ptr() const
    {
        return data_ptr<T>();
    }
    template <class T> const T *const_data_ptr() const
    {
        return data_ptr<std::remove_const_t<T>>();
    }

    template <class T, size_t N> TensorAccessor<T, N> accessor() const &
    {
        return {memory_of_rank<T>(N), sizes().data(), strides().data()};
    }
    template <class T, size_t N> TensorAccessor<T, N> accessor() && = delete;
#define KJUDGE_PACKED(name, Default)                                                               \
    template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,                 \
              class Index = Default>                                                               \
    GenericPackedTensorAccessor<T, N, Traits, Index> name() const &                                \
    {                                                                                              \
        return {memory_of_rank<T>(N), sizes().data(), strides().data()};                           \
    }                                                                                              \
    template <class T, size_t N, template <class> class Traits = DefaultPtrTraits,                 \
              class Index = Default>                                                               \
    GenericPackedTensorAccessor<T, N, Traits, Index> name() && = delete;
    KJUDGE_PACKED(packed_accessor32, int32_t)
    KJUDGE_PACKED(packed_accessor64, int64_t)
    KJUDGE_PACKED(packed_accessor, int64_t)
    KJUDGE_PACKED(generic_packed_accessor, int64_t)
#undef KJUDGE_PACKED

    Tensor operator[](int64_t index) const;
    Tensor operator-() const;

/* The operators that this source calls as methods: see operators.py. */
#include <kjudge/methods.inc>

  private:
    size_t wrapped(int64_t axis) const
    {
        TORCH_CHECK(axis >= -dim() && axis < dim(), "Dimension out of range (the tensor has ",
                    dim(), ", but got ", axis, ")");
        return axis < 0 ? axis + dim() : axis;
    }
    void *typed_memory(ScalarType wanted) const
    {
        TORCH_CHECK(scalar_type() == wanted, "expected scalar type ", wanted, " but found ",
                    scalar_type());
        return data_ptr();
    }
    template <class T> T *memory_of_rank(int64_t rank) const
    {
        TORCH_CHECK(dim() == rank, "TensorAccessor expected ", rank, " dims but tensor has ",
                    dim());
        return data_ptr<std::remove_const_t<T>>();
    }

    kjudge::Described *shared = nullptr;
};
#undef KJUDGE_FACT

/* Only ever absent. */
struct Generator {
    Generator() = delete;
};
} // namespace at

namespace kjudge
{
template <> struct Convert<at::Tensor> {
    static Object to(const at::Tensor &tensor)
    {
        return tensor.defined() ? tensor.kjudge_facts().tensor : Object();
    }
    static at::Tensor from(const Object &value)
    {
        return at::Tensor(value);
    }
    static std::string kind()
    {
        return "Tensor";
    }
};

template <> struct Convert<std::optional<at::Generator>> {
    static Object to(const std::optional<at::Generator> &)
    {
        return {};
    }
};

/* `name` is that of a function in Python's module `operator`. */
inline at::Tensor calculate(const char *name, std::initializer_list<Value> operands)
{
    return at::Tensor(ask("calculate", {name, tuple_of(operands)}));
}

/* `name` is an overload of torch.ops.aten, and the arguments are all of its schema's. */
inline Object operate(const char *name, std::initializer_list<Value> arguments)
{
    return ask("operate", {name, tuple_of(arguments)});
}
} // namespace kjudge

namespace at
{
inline void *Tensor::data_ptr() const
{
    kjudge::Described &facts = kjudge_facts();
    if (facts.memory.is_none())
        facts.keep(kjudge::ask("memory_of", {facts.tensor}));
    kjudge::has_given_memory = true;
    return facts.address;
}

inline bool Tensor::is_contiguous(MemoryFormat format) const
{
    return format == MemoryFormat::Contiguous
               ? kjudge_facts().is_contiguous
               : kjudge::as<bool>(kjudge::operate("is_contiguous.memory_format", {*this, format}));
}

inline Tensor Tensor::contiguous(MemoryFormat format) const
{
    return is_contiguous(format) ? *this : Tensor(kjudge::operate("contiguous", {*this, format}));
}

inline Tensor &Tensor::operator=(const Tensor &other) &&
{
    kjudge::operate("copy_", {*this, other, false});
    return *this;
}

inline Tensor &Tensor::operator=(const Scalar &value) &&
{
    kjudge::operate("fill_.Scalar", {*this, value});
    return *this;
}

inline Tensor Tensor::operator[](int64_t index) const
{
    return Tensor(kjudge::operate("select.int", {*this, 0, index}));
}

inline Tensor Tensor::operator-() const
{
    return kjudge::calculate("neg", {*this});
}

#define KJUDGE_FORM(sign, name, A, B)                                                              \
    inline Tensor operator sign(const A &a, const B &b)                                            \
    {                                                                                              \
        return kjudge::calculate(name, {a, b});                                                    \
    }
#define KJUDGE_OPERATOR(sign, name)                                                                \
    KJUDGE_FORM(sign, name, Tensor, Tensor)                                                        \
    KJUDGE_FORM(sign, name, Tensor, Scalar) KJUDGE_FORM(sign, name, Scalar, Tensor)
#define KJUDGE_UPDATE(sign, name)                                                                  \
    KJUDGE_FORM(sign, name, Tensor, Tensor) KJUDGE_FORM(sign, name, Tensor, Scalar)
KJUDGE_OPERATOR(+, "add")
KJUDGE_OPERATOR(-, "sub")
KJUDGE_OPERATOR(*, "mul")
KJUDGE_OPERATOR(/, "truediv")
KJUDGE_OPERATOR(<, "lt")
KJUDGE_OPERATOR(<=, "le")
KJUDGE_OPERATOR(>, "gt")
KJUDGE_OPERATOR(>=, "ge")
KJUDGE_OPERATOR(==, "eq")
KJUDGE_OPERATOR(!=, "ne")
KJUDGE_UPDATE(+=, "iadd")
KJUDGE_UPDATE(-=, "isub")
KJUDGE_UPDATE(*=, "imul")
KJUDGE_UPDATE(/=, "itruediv")
#undef KJUDGE_UPDATE
#undef KJUDGE_OPERATOR
#undef KJUDGE_FORM

inline std::optional<Device> device_of(const Tensor &tensor)
{
    return tensor.defined() ? std::optional<Device>(tensor.device()) : std::nullopt;
}
} // namespace at
