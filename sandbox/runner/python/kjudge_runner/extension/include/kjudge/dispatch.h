/* AT_DISPATCH_*: a switch over element types, with scalar_t defined in each branch. */
#pragma once

#include "kjudge/checks.h"

namespace kjudge
{
template <class T> c10::ScalarType dispatched_type(const T &type)
{
    if constexpr (std::is_same_v<T, c10::ScalarType>) {
        return type;
#ifdef KJUDGE_DISPATCHES_ON_OLD_TYPE
    } else if constexpr (std::is_same_v<T, at::DeprecatedTypeProperties>) {
        return type.scalarType();
#endif
    } else {
        static_assert(never<T>, KJUDGE_REFUSED
                      "AT_DISPATCH takes x.scalar_type(), and not x.type() or x.dtype()");
        return c10::kFloat;
    }
}
} // namespace kjudge

#define AT_DISPATCH_SWITCH(TYPE, NAME, ...)                                                        \
    [&] {                                                                                          \
        constexpr const char *kjudge_name = NAME;                                                  \
        c10::ScalarType kjudge_type = ::kjudge::dispatched_type(TYPE);                             \
        switch (kjudge_type) {                                                                     \
            __VA_ARGS__                                                                            \
        default:                                                                                   \
            ::kjudge::fail(                                                                        \
                ::c10::str('"', kjudge_name, "\" not implemented for '", kjudge_type, "'"));       \
        }                                                                                          \
    }()

#define AT_DISPATCH_CASE(TYPE, ...)                                                                \
    case TYPE: {                                                                                   \
        using scalar_t [[maybe_unused]] = typename c10::impl::ScalarTypeToCPPType<TYPE>::type;     \
        return __VA_ARGS__();                                                                      \
    }

#define AT_DISPATCH_CASE_FLOATING_TYPES(...)                                                       \
    AT_DISPATCH_CASE(c10::kDouble, __VA_ARGS__) AT_DISPATCH_CASE(c10::kFloat, __VA_ARGS__)
#define AT_DISPATCH_CASE_INTEGRAL_TYPES(...)                                                       \
    AT_DISPATCH_CASE(c10::kByte, __VA_ARGS__)                                                      \
    AT_DISPATCH_CASE(c10::kChar, __VA_ARGS__)                                                      \
    AT_DISPATCH_CASE(c10::kShort, __VA_ARGS__)                                                     \
    AT_DISPATCH_CASE(c10::kInt, __VA_ARGS__) AT_DISPATCH_CASE(c10::kLong, __VA_ARGS__)
#define AT_DISPATCH_CASE_ALL_TYPES(...)                                                            \
    AT_DISPATCH_CASE_INTEGRAL_TYPES(__VA_ARGS__) AT_DISPATCH_CASE_FLOATING_TYPES(__VA_ARGS__)

#define KJUDGE_DISPATCH(CASES, TYPE, NAME, ...) AT_DISPATCH_SWITCH(TYPE, NAME, CASES(__VA_ARGS__))
#define KJUDGE_DISPATCH_AND(CASES, A, TYPE, NAME, ...)                                             \
    AT_DISPATCH_SWITCH(TYPE, NAME, CASES(__VA_ARGS__) AT_DISPATCH_CASE(A, __VA_ARGS__))
#define KJUDGE_DISPATCH_AND2(CASES, A, B, TYPE, NAME, ...)                                         \
    AT_DISPATCH_SWITCH(TYPE, NAME,                                                                 \
                       CASES(__VA_ARGS__) AT_DISPATCH_CASE(A, __VA_ARGS__)                         \
                           AT_DISPATCH_CASE(B, __VA_ARGS__))
#define KJUDGE_NO_CASES(...)

#define AT_DISPATCH_FLOATING_TYPES(...)                                                            \
    KJUDGE_DISPATCH(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND(...)                                                        \
    KJUDGE_DISPATCH_AND(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND2(...)                                                       \
    KJUDGE_DISPATCH_AND2(AT_DISPATCH_CASE_FLOATING_TYPES, __VA_ARGS__)
#define AT_DISPATCH_FLOATING_TYPES_AND_HALF(...)                                                   \
    AT_DISPATCH_FLOATING_TYPES_AND(c10::kHalf, __VA_ARGS__)
#define AT_DISPATCH_REDUCED_FLOATING_TYPES(...)                                                    \
    KJUDGE_DISPATCH_AND2(KJUDGE_NO_CASES, c10::kHalf, c10::kBFloat16, __VA_ARGS__)
#define AT_DISPATCH_INTEGRAL_TYPES(...)                                                            \
    KJUDGE_DISPATCH(AT_DISPATCH_CASE_INTEGRAL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES(...) KJUDGE_DISPATCH(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND(...) KJUDGE_DISPATCH_AND(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
#define AT_DISPATCH_ALL_TYPES_AND2(...)                                                            \
    KJUDGE_DISPATCH_AND2(AT_DISPATCH_CASE_ALL_TYPES, __VA_ARGS__)
