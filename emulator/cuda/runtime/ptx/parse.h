/* Parses the text of an asm statement. */
#pragma once

#include "emulator/cuda/runtime/ptx/instruction.h"

typedef struct {
    ptx_instruction *instructions;
    size_t count;
    size_t register_count;
} ptx_program;

/* Ends the job at anything that is not emulated. The result is never freed. */
ptx_program ptx_parse(const char *code, size_t operand_count);
