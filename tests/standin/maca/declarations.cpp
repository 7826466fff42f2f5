// Compiles only if the back end's declarations agree with the MACA SDK's own headers.
#include <cstddef>
#include <mcr/mc_runtime_api.h>
#include <mcpti/mcpti.h>

#define VENDOR_HEADERS
#include "sandbox/runner/cuda/api.h"
#include "sandbox/runner/maca/api.h"

static_assert(sizeof(mcError_t) == sizeof(int) && sizeof(mcDeviceAttribute_t) == sizeof(int) &&
              sizeof(mcMemcpyKind) == sizeof(int));

#define X(name, value) static_assert((name) == (value), #name);
MACA_CONSTANTS(X)
#define CUPTI_ACTIVITY_KIND_MEMCPY MCPTI_ACTIVITY_KIND_MEMCPY
#define CUPTI_ACTIVITY_KIND_MEMSET MCPTI_ACTIVITY_KIND_MEMSET
#define CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL MCPTI_ACTIVITY_KIND_CONCURRENT_KERNEL
#define CUPTI_ACTIVITY_FLAG_FLUSH_FORCED MCPTI_ACTIVITY_FLAG_FLUSH_FORCED
CUPTI_CONSTANTS(X)
#undef X

// A cast, since C++ has overloads of some.
#define DECLARED(result, name, ...) auto *declared_##name = static_cast<result (*)(__VA_ARGS__)>(name);
#define X(name, ...) DECLARED(mcError_t, name, __VA_ARGS__)
MACA_FUNCTIONS(X)
#undef X
#define X(name, ...) DECLARED(const char *, name, __VA_ARGS__)
MACA_TEXT_FUNCTIONS(X)
#undef X

#define SAME_PLACE(record, field)                                                                  \
    static_assert(offsetof(record, field) == offsetof(cupti_record, field), #record)
#define SAME_TIMES(record)                                                                         \
    SAME_PLACE(record, kind);                                                                      \
    SAME_PLACE(record, start);                                                                     \
    SAME_PLACE(record, end)

SAME_TIMES(MCpti_ActivityKernel8);
SAME_PLACE(MCpti_ActivityKernel8, name);
SAME_TIMES(MCpti_ActivityMemcpy5);
SAME_TIMES(MCpti_ActivityMemset4);
