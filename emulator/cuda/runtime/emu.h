/* The emulator as its runner sees it. It runs one CUDA thread at a time, on one core. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "emulator/cuda/runtime/hooks.h"

#pragma GCC visibility push(default)

/* False, with errno, if the address space that it needs cannot be had. */
bool emu_start(const emu_hooks *hooks);

/* Takes over the signals that a kernel's mistakes raise. */
void emu_explain_signals(void);

/* Device memory for an argument. The name is copied. */
void *emu_tensor_create(const char *name, size_t bytes, size_t element_bytes, bool read_only);
void emu_tensor_free(void *start);

/* Around each call of `entry`. The seed decides the order of blocks, warps and lanes. The end
 * gives what the call did that could explain a wrong answer, or "". */
void emu_call_begin(const void *entry, uint64_t seed);
const char *emu_call_end(void);

/* How many kernels have been launched so far. */
uint64_t emu_launch_count(void);

#pragma GCC visibility pop
