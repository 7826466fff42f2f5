// Compiles only if the back end's declarations agree with CANN's own headers. torch_npu ships ACL's
// but not MSPTI's: define WITHOUT_MSPTI for those.
#include <acl/acl.h>
#include <type_traits>
#ifndef WITHOUT_MSPTI
#include <mspti.h>
#endif

#define VENDOR_HEADERS
#include "sandbox/runner/ascend/api.h"

// The back end takes every enum for an int, and every handle for a pointer.
template <class Plain, class... Types> constexpr bool pass_as = ((sizeof(Types) == sizeof(Plain)) && ...);
static_assert(pass_as<int, aclError, aclrtDevAttr, aclrtLastErrLevel, aclrtMemMallocPolicy, aclrtMemcpyKind>);
static_assert(pass_as<void *, aclrtEvent, aclrtStream>);

// CANN 8.5 may lack an attribute and a flag that the back end can do without.
#if ACL_MAJOR_VERSION == 1 && ACL_MINOR_VERSION < 17
#define ACL_DEV_ATTR_NPU_ARCH 601
#endif
#ifndef ACL_HOST_REG_READONLY
#define ACL_HOST_REG_READONLY 0x8
#endif

#define HAS_VALUE(name, value) static_assert((name) == (value), #name);
ACL_CONSTANTS(HAS_VALUE)

// A cast, since C++ has overloads of some.
#define DECLARED(result, name, ...) auto *declared_##name = static_cast<result (*)(__VA_ARGS__)>(name);
#define X(name, ...) DECLARED(aclError, name, __VA_ARGS__)
ACL_FUNCTIONS(X)
ACL_PINNING_FUNCTIONS(X)
#undef X
#define X(name, ...) DECLARED(const char *, name, __VA_ARGS__)
ACL_TEXT_FUNCTIONS(X)
#undef X

#ifndef WITHOUT_MSPTI
static_assert(pass_as<int, msptiResult, msptiActivityKind>);
static_assert(pass_as<void *, msptiSubscriberHandle, msptiCallbackFunc>);
MSPTI_CONSTANTS(HAS_VALUE)

#define X(name, ...) DECLARED(msptiResult, name, __VA_ARGS__)
MSPTI_FUNCTIONS(X)
#undef X

#define SAME_PLACE(theirs, ours, field)                                                            \
    static_assert(offsetof(theirs, field) == offsetof(ours, field), #theirs)
#define SAME_TIMES(theirs, ours)                                                                   \
    SAME_PLACE(theirs, ours, kind);                                                                \
    SAME_PLACE(theirs, ours, start);                                                               \
    SAME_PLACE(theirs, ours, end)

SAME_TIMES(msptiActivityKernel, mspti_kernel_record);
SAME_PLACE(msptiActivityKernel, mspti_kernel_record, name);
SAME_TIMES(msptiActivityMemcpy, mspti_memory_record);
SAME_TIMES(msptiActivityMemset, mspti_memory_record);
#endif
