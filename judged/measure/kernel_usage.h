/* What a submission in Python ran: its own kernels, and PyTorch's operators. It is the runner's
 * word, so it earns nothing, and can only cost the verdict. */
#pragma once

#include "common/text.h"
#include "judged/device/outcome.h"
#include "sandbox/runner/protocol.h"

/* Starts as {0}. */
typedef struct {
    bool is_known;
    uint32_t own_kernels; /* the fewest in a call */
    text_list operators;
} kernel_usage;

void kernel_usage_add(kernel_usage *self, const runner_usage *call);

/* For --require-kernel. */
bool kernel_usage_require_kernel(const runner_usage *call, outcome *result);
