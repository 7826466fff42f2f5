/* PYBIND11_MODULE and m.def. binding.py checks a call's arguments before they get here. */
#pragma once

#include <stdexcept>

#include "kjudge/tensor.h"

namespace kjudge
{
/* What holds an argument of that type during a call. */
template <class T> struct Held {
    using Stored = T;
    static T &pass(T &stored)
    {
        return stored;
    }
};

template <class T> struct Held<c10::ArrayRef<T>> : Held<std::vector<T>> {
};

/* pybind11 takes a number for a pointer to one, and so refuses a tensor only when it is called. */
template <class T> struct Held<T *> {
    using Stored = std::enable_if_t<std::is_arithmetic_v<T> && sizeof(T) != 1, std::decay_t<T>>;
    static T *pass(Stored &stored)
    {
        return &stored;
    }
};

template <class T> using Stored = typename Held<std::decay_t<T>>::Stored;

template <class T> constexpr bool is_vector = false;
template <class T> constexpr bool is_vector<std::vector<T>> = true;

template <class F> struct Signature : Signature<decltype(&F::operator())> {
};
template <class C, class R, class... P>
struct Signature<R (C::*)(P...) const> : Signature<R (*)(P...)> {
};

template <class R, class... P> struct Signature<R (*)(P...)> {
    static constexpr size_t count = sizeof...(P);

    static Object kinds()
    {
        return tuple_of({Value(Convert<Stored<P>>::kind())...});
    }
    template <class F, size_t... index>
    static Object call(F &function, const Object &arguments, std::index_sequence<index...>)
    {
        return call_with(function, as<Stored<P>>(arguments[index])...);
    }
    template <class F> static Object call_with(F &function, Stored<P>... stored)
    {
        if constexpr (std::is_void_v<R>)
            return function(Held<std::decay_t<P>>::pass(stored)...), Object();
        else if constexpr (is_vector<std::decay_t<R>>)
            return ask("list_of", {function(Held<std::decay_t<P>>::pass(stored)...)});
        else
            return Value(function(Held<std::decay_t<P>>::pass(stored)...));
    }
};

struct Function {
    Object description; /* the name, the parameters' kinds, and what py::arg said of them */
    void *callable;
    Object (*call)(void *callable, const Object &arguments);
};

template <> struct Convert<std::nullopt_t> {
    static Object to(std::nullopt_t)
    {
        return {};
    }
};
} // namespace kjudge

namespace pybind11
{
inline std::nullopt_t none()
{
    return std::nullopt;
}

class arg
{
  public:
    explicit arg(const char *name) : kjudge_description(kjudge::tuple_of({name})) {}
    template <class T> arg &operator=(const T &standard)
    {
        kjudge_description = kjudge::tuple_of({kjudge_description[0], standard});
        return *this;
    }
    kjudge::Object kjudge_description;
};

class module_
{
  public:
    template <class F, class... Extra>
    module_ &def(const char *name, F function, const Extra &...extras)
    {
        using Signature = kjudge::Signature<F>;
        auto call = [](void *callable, const kjudge::Object &arguments) {
            return Signature::call(*static_cast<F *>(callable), arguments,
                                   std::make_index_sequence<Signature::count>());
        };
        kjudge::Object named = kjudge::tuple_of({describe(extras)...});
        functions.push_back(
            {kjudge::tuple_of({name, Signature::kinds(), named}), new F(function), call});
        return *this;
    }
    std::string &doc()
    {
        return documentation;
    }

    /* `request` is None, for the functions' descriptions, or a function's index and arguments. The
     * answer has a value, an error or None, and whether a tensor's memory was asked for. */
    PyObject *kjudge_serve(void (*define)(module_ &), const kjudge::Object &request)
    {
        kjudge::Value value, error;
        kjudge::has_given_memory = false;
        try {
            value = request.is_none() ? list(define) : call(request);
        } catch (const c10::Error &failure) {
            error = failure.kjudge_cause.is_none() ? kjudge::Value(failure.what())
                                                   : kjudge::Value(failure.kjudge_cause);
        } catch (const std::exception &failure) {
            error = kjudge::Value(failure.what());
        } catch (...) {
            error = kjudge::Value("Caught an unknown exception!");
        }
        return kjudge::tuple_of({value, error, kjudge::has_given_memory}).new_reference();
    }

  private:
    static kjudge::Object describe(const char *)
    {
        return {};
    }
    static kjudge::Object describe(const arg &parameter)
    {
        return parameter.kjudge_description;
    }
    kjudge::Object list(void (*define)(module_ &))
    {
        define(*this);
        kjudge::Object all = kjudge::Object::taking(PyTuple_New(functions.size()));
        for (size_t i = 0; i < functions.size(); i++)
            PyTuple_SetItem(all.get(), i, functions[i].description.new_reference());
        return all;
    }
    kjudge::Object call(const kjudge::Object &request)
    {
        kjudge::Function &function = functions[kjudge::as<size_t>(request[0])];
        return function.call(function.callable, request[1]);
    }

    std::vector<kjudge::Function> functions;
    std::string documentation;
};

using module = module_;
} // namespace pybind11

namespace py = pybind11;

namespace torch
{
template <class F> F wrap_pybind_function(F function)
{
    return function;
}
} // namespace torch

#define KJUDGE_MODULE(name, variable)                                                              \
    static void kjudge_define_##name(pybind11::module_ &);                                         \
    extern "C" __attribute__((visibility("default")))                                              \
    PyObject *kjudge_serve_##name(PyObject *request)                                               \
    {                                                                                              \
        static auto *self = new pybind11::module_;                                                 \
        return self->kjudge_serve(kjudge_define_##name, kjudge::Object::sharing(request));         \
    }                                                                                              \
    void kjudge_define_##name(pybind11::module_ &variable)
#define PYBIND11_MODULE(name, variable) KJUDGE_MODULE(name, variable)
