/* Interprets inline PTX. A statement is parsed when a thread first reaches it. */
#include <stdlib.h>
#include <string.h>

#include "emulator/cuda/runtime/ptx/parse.h"
#include "emulator/cuda/runtime/region.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/running.h"

enum { BUCKETS = 509 };

typedef struct statement {
    struct statement *next;
    const char *code;
    size_t operand_count; /* the compiler merges equal strings */
    ptx_program program;
} statement;

static const ptx_program *find_program(const char *code, size_t operand_count)
{
    static statement *buckets[BUCKETS];
    statement **bucket = &buckets[(uintptr_t)code % BUCKETS], *found = *bucket;
    while (found && (found->code != code || found->operand_count != operand_count))
        found = found->next;
    if (!found) {
        found = report_unless_allocated(malloc(sizeof *found));
        *found = (statement){*bucket, code, operand_count, ptx_parse(code, operand_count)};
        *bucket = found;
    }
    return &found->program;
}

void kjemu_ptx(const char *code, uint64_t *operands, size_t count)
{
    if (!running.thread)
        report_unsupported("inline assembly in host code");
    if (!running.kernel->card->has_ptx)
        report_unsupported("inline assembly for %s", running.kernel->card->name);
    const ptx_program *program = find_program(code, count);
    uint64_t registers[program->register_count + 1];
    memcpy(registers, operands, count * sizeof *operands);
    memset(registers + count, REGION_POISON, (program->register_count - count) * sizeof *operands);
    ptx_frame frame = {registers, __builtin_return_address(0), 0};
    while (frame.next < program->count) {
        const ptx_instruction *each = &program->instructions[frame.next++];
        if (ptx_read_term(&each->guard, &frame))
            each->opcode->run(each, &frame);
    }
    memcpy(operands, registers, count * sizeof *operands);
}
