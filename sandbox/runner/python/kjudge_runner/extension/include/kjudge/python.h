/* The way to Python, whose PyTorch does every operation on a tensor. host.py is the other side. */
#pragma once

#include <cstdint>
#include <exception>
#include <initializer_list>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

/* All of Python's stable ABI, so its own header is not needed. */
extern "C" {
typedef struct _object PyObject;
void Py_IncRef(PyObject *);
void Py_DecRef(PyObject *);
PyObject *Py_BuildValue(const char *, ...);
PyObject *PyBool_FromLong(long);
PyObject *PyLong_FromLongLong(long long);
long long PyLong_AsLongLong(PyObject *);
PyObject *PyFloat_FromDouble(double);
double PyFloat_AsDouble(PyObject *);
PyObject *PyUnicode_FromString(const char *);
const char *PyUnicode_AsUTF8(PyObject *);
PyObject *PyTuple_New(long);
long PyTuple_Size(PyObject *);
PyObject *PyTuple_GetItem(PyObject *, long);
int PyTuple_SetItem(PyObject *, long, PyObject *);
PyObject *PyObject_CallObject(PyObject *, PyObject *);
PyObject *PyObject_GetAttrString(PyObject *, const char *);
PyObject *PyObject_Str(PyObject *);
PyObject *PySys_GetObject(const char *);
void PyErr_Fetch(PyObject **, PyObject **, PyObject **);
void PyErr_NormalizeException(PyObject **, PyObject **, PyObject **);
}

/* Begins the message of an error that PyTorch's own headers are known to give too. */
#define KJUDGE_REFUSED "PyTorch refuses this: "

namespace kjudge
{
template <class> constexpr bool never = false;

/* A counted reference. Null stands for None. */
class Object
{
  public:
    Object() = default;
    Object(const Object &other) : pointer(other.pointer)
    {
        Py_IncRef(pointer);
    }
    Object &operator=(Object other)
    {
        std::swap(pointer, other.pointer);
        return *this;
    }
    ~Object()
    {
        Py_DecRef(pointer);
    }

    static Object taking(PyObject *owned)
    {
        Object self;
        self.pointer = owned;
        return self;
    }
    static Object sharing(PyObject *borrowed)
    {
        Py_IncRef(borrowed);
        return taking(borrowed);
    }
    static Object tuple(const Object *items, size_t count)
    {
        Object self = taking(PyTuple_New(count));
        for (size_t i = 0; i < count; i++)
            PyTuple_SetItem(self.pointer, i, items[i].new_reference());
        return self;
    }

    PyObject *get() const
    {
        return pointer ? pointer : none();
    }
    PyObject *new_reference() const
    {
        Py_IncRef(get());
        return get();
    }
    bool is_none() const
    {
        return get() == none();
    }
    long size() const
    {
        return PyTuple_Size(pointer);
    }
    Object operator[](long index) const
    {
        return sharing(PyTuple_GetItem(pointer, index));
    }

  private:
    static PyObject *none()
    {
        static PyObject *const only = Py_BuildValue("");
        return only;
    }
    PyObject *pointer = nullptr;
};

/* For each type that crosses: `to` and `from`, and `kind`, its name in binding.py. */
template <class T, class = void> struct Convert;

template <class T> T as(const Object &value)
{
    return Convert<T>::from(value);
}

/* An Object that anything with a Convert turns into. */
struct Value : Object {
    Value() = default;
    Value(const Object &value) : Object(value) {}
    Value(const char *text) : Object(taking(PyUnicode_FromString(text))) {}
    template <class T> Value(const T &value) : Object(Convert<T>::to(value)) {}
};

inline Object tuple_of(std::initializer_list<Value> items)
{
    return Object::tuple(items.begin(), items.size());
}

template <class Range> Object tuple_from(const Range &range)
{
    Object made = Object::taking(PyTuple_New(range.size()));
    long index = 0;
    for (const auto &item : range)
        PyTuple_SetItem(made.get(), index++, Value(item).new_reference());
    return made;
}

template <class T> struct Convert<T, std::enable_if_t<std::is_arithmetic_v<T>>> {
    static Object to(T value)
    {
        return Object::taking(std::is_same_v<T, bool>       ? PyBool_FromLong(value)
                              : std::is_floating_point_v<T> ? PyFloat_FromDouble(value)
                                                            : PyLong_FromLongLong(value));
    }
    static T from(const Object &value)
    {
        if constexpr (std::is_floating_point_v<T>)
            return PyFloat_AsDouble(value.get());
        else
            return PyLong_AsLongLong(value.get());
    }
    static std::string kind()
    {
        if (std::is_same_v<T, bool> || std::is_floating_point_v<T>)
            return std::is_same_v<T, bool> ? "bool" : "float";
        return (std::is_signed_v<T> ? "int" : "uint") + std::to_string(8 * sizeof(T));
    }
};

template <> struct Convert<std::string_view> {
    static Object to(std::string_view text)
    {
        return Value(std::string(text).c_str());
    }
};

template <> struct Convert<std::string> : Convert<std::string_view> {
    static std::string from(const Object &value)
    {
        const char *text = PyUnicode_AsUTF8(value.get());
        return text ? text : "";
    }
    static std::string kind()
    {
        return "str";
    }
};

template <class T> struct Convert<std::vector<T>> {
    static Object to(const std::vector<T> &items)
    {
        return tuple_from(items);
    }
    static std::vector<T> from(const Object &value)
    {
        std::vector<T> items(value.size());
        for (size_t i = 0; i < items.size(); i++)
            items[i] = as<T>(value[i]);
        return items;
    }
    static std::string kind()
    {
        return "list " + Convert<T>::kind();
    }
};

template <class T> struct Convert<std::optional<T>> {
    static Object to(const std::optional<T> &value)
    {
        return value ? Value(*value) : Value();
    }
    static std::optional<T> from(const Object &value)
    {
        return value.is_none() ? std::optional<T>() : std::optional<T>(as<T>(value));
    }
    static std::string kind()
    {
        return "optional " + Convert<T>::kind();
    }
};

template <class... T> struct Convert<std::tuple<T...>> {
    static Object to(const std::tuple<T...> &items)
    {
        return std::apply([](const T &...item) { return tuple_of({Value(item)...}); }, items);
    }
    static std::tuple<T...> from(const Object &value)
    {
        long index = 0;
        return std::tuple<T...>{as<T>(value[index++])...};
    }
};

template <class A, class B> struct Convert<std::pair<A, B>> {
    static Object to(const std::pair<A, B> &items)
    {
        return tuple_of({items.first, items.second});
    }
};
} // namespace kjudge

namespace c10
{
class Error : public std::exception
{
  public:
    Error(std::string text, kjudge::Object cause) : kjudge_cause(cause), message(text) {}
    const char *what() const noexcept override
    {
        return message.c_str();
    }
    const char *what_without_backtrace() const noexcept
    {
        return what();
    }
    const std::string &msg() const
    {
        return message;
    }
    kjudge::Object kjudge_cause; /* Python's exception, or None */

  private:
    std::string message;
};
} // namespace c10

namespace kjudge
{
[[noreturn]] inline void fail(const std::string &message)
{
    throw c10::Error(message, Object());
}

/* Calls a method of the Host. */
inline Object ask(const char *method, std::initializer_list<Value> arguments)
{
    Object function =
        Object::taking(PyObject_GetAttrString(PySys_GetObject("kjudge_extension_host"), method));
    if (PyObject *answer = PyObject_CallObject(function.get(), tuple_of(arguments).get()))
        return Object::taking(answer);
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    Py_DecRef(type), Py_DecRef(traceback);
    throw c10::Error(as<std::string>(Object::taking(PyObject_Str(error))), Object::taking(error));
}
} // namespace kjudge
