/* The instructions that are emulated: a table in each file that executes some. Where two rows have
 * one name, the first that takes the instruction's types and modifiers is chosen. */
#pragma once

#include "emulator/cuda/runtime/ptx/instruction.h"

/* An instruction's type decides between these two. */
extern const ptx_opcode ptx_float_opcodes[];
extern const ptx_opcode ptx_integer_opcodes[];

extern const ptx_opcode ptx_move_opcodes[];
extern const ptx_opcode ptx_memory_opcodes[];
extern const ptx_opcode ptx_matrix_opcodes[];
extern const ptx_opcode ptx_thread_opcodes[];

#define PTX_SHARED "shared shared::cta "
#define PTX_ORDERING "relaxed acquire release acq_rel cta gpu sys "
