/* PTX's floating-point arithmetic. What is approximate on a GPU is exact here. */
#pragma once

#include "emulator/cuda/runtime/ptx/instruction.h"

/* One element of a source, after the instruction's .ftz. */
double ptx_float_read(const ptx_instruction *self, const ptx_type *type, uint64_t bits,
                      int element);

/* One element of a result, after the instruction's rounding and clamping. */
uint64_t ptx_float_result(const ptx_instruction *self, const ptx_type *type, double value);
