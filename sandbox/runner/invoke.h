/* Calls a run_kernel whose signature is known only at run time.
 *
 * On x86-64 and aarch64, pointers and integers fill their registers and then the stack in order,
 * eight reals have registers of their own, of which a float is the low half, and a function ignores
 * arguments that it does not declare. So one signature with the most of each kind fits every
 * kernel. */
#pragma once

#include <string.h>

#include "sandbox/runner/protocol.h"

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "kjudge runs on x86-64 and aarch64"
#endif

typedef struct {
    void *entry;
    int64_t words[RUNNER_MAX_ARGUMENTS];
    double reals[RUNNER_MAX_REALS];
} invocation;

#define EIGHT_OF(type) type, type, type, type, type, type, type, type
#define EIGHT_AT(at) (at)[0], (at)[1], (at)[2], (at)[3], (at)[4], (at)[5], (at)[6], (at)[7]

typedef void any_kernel(EIGHT_OF(double), EIGHT_OF(int64_t), EIGHT_OF(int64_t), EIGHT_OF(int64_t),
                        EIGHT_OF(int64_t));

static inline void invoke(const invocation *call)
{
    ((any_kernel *)call->entry)(EIGHT_AT(call->reals), EIGHT_AT(call->words),
                                EIGHT_AT(call->words + 8), EIGHT_AT(call->words + 16),
                                EIGHT_AT(call->words + 24));
}

static inline void invoke_bind(invocation *call, const runner_case *next, void *const *tensors)
{
    int words = 0, reals = 0;
    for (int i = 0; i < next->argument_count; i++) {
        const runner_argument *argument = &next->arguments[i];
        if (argument->is_real && argument->type == DTYPE_FP32)
            memcpy(&call->reals[reals++], &(float){(float)argument->real}, sizeof(float));
        else if (argument->is_real)
            call->reals[reals++] = argument->real;
        else
            call->words[words++] = tensors[i] ? (intptr_t)tensors[i] : argument->integer;
    }
}
