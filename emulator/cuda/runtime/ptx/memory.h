/* PTX's loads, stores, atomics, asynchronous copies and mbarriers. */
#pragma once

#include "emulator/cuda/runtime/ptx/instruction.h"

/* What an address operand points to, in the instruction's state space. Ends the job if it lies in
 * another. */
char *ptx_address(const ptx_instruction *self, const ptx_frame *frame, int operand);
