/* PTX's warp-level matrix instructions, with the fragment layouts of the PTX manual. In each, lane
 * `4 * g + t` holds row g of an 8-row tile, and the t-th quarter of that row. */
#include <string.h>

#include "emulator/cuda/runtime/access.h"
#include "emulator/cuda/runtime/ptx/memory.h"
#include "emulator/cuda/runtime/ptx/opcodes.h"
#include "emulator/cuda/runtime/report.h"
#include "emulator/cuda/runtime/warp.h"

enum { TILE = 8, ROW_BYTES = 16, MAX_K = 64 };

typedef struct {
    warp_task task;
    const ptx_instruction *instruction;
    ptx_frame *frame;
    uint16_t row[TILE]; /* in memory, at the address that this lane gave */
} lane_part;

static lane_part *part_of(warp_task *const *lanes, int lane)
{
    return (lane_part *)lanes[lane];
}

/* ---- mma ---- */

static int per_register(const ptx_type *type)
{
    return type->bits < 32 ? 32 / type->bits : 1;
}

/* A's registers go down the tiles of rows, then along k. B is held transposed. */
static void gather(const lane_part *part, int lane, int operand, int rows, double (*matrix)[MAX_K])
{
    const ptx_operand *registers = &part->instruction->operands[operand];
    const ptx_type *type = part->instruction->types[operand];
    int count = per_register(type), tiles = rows / TILE;
    for (int i = 0; i < registers->count; i++) {
        uint64_t bits = ptx_read_term(&registers->terms[i], part->frame);
        double *to = &matrix[i % tiles * TILE + lane / 4][(i / tiles * 4 + lane % 4) * count];
        for (int element = 0; element < count; element++)
            to[element] = ptx_decode(type, bits, element);
    }
}

static uint64_t encode_sum(const ptx_instruction *self, double sum)
{
    const ptx_type *type = self->types[0];
    if (type->kind == TYPE_FLOAT)
        return ptx_encode(type, sum, KJEMU_RN);
    return self->has[PTX_satfinite] ? ptx_saturate(type, (int64_t)sum) : (uint32_t)(int64_t)sum;
}

static void multiply_together(warp_task *const *lanes)
{
    static double a[2 * TILE][MAX_K], b[TILE][MAX_K];
    const ptx_instruction *self = part_of(lanes, 0)->instruction;
    for (int lane = 0; lane < KJEMU_WARP_SIZE; lane++) {
        gather(part_of(lanes, lane), lane, 1, self->m, a);
        gather(part_of(lanes, lane), lane, 2, self->n, b);
    }
    int in_c = per_register(self->types[3]), in_d = per_register(self->types[0]);
    for (int lane = 0; lane < KJEMU_WARP_SIZE; lane++) {
        ptx_frame *frame = part_of(lanes, lane)->frame;
        uint64_t d[PTX_MAX_TERMS] = {0};
        for (int i = 0; i < self->m * self->n / KJEMU_WARP_SIZE; i++) {
            const double *row = a[i / 2 * TILE + lane / 4], *column = b[lane % 4 * 2 + i % 2];
            double sum = ptx_decode(
                self->types[3], ptx_read_term(&self->operands[3].terms[i / in_c], frame), i % in_c);
            for (int j = 0; j < self->k; j++)
                sum += row[j] * column[j];
            d[i / in_d] |= encode_sum(self, sum) << i % in_d * self->types[0]->bits;
        }
        for (int i = 0; i < self->operands[0].count; i++)
            ptx_write_term(&self->operands[0].terms[i], frame, d[i]);
    }
}

static void multiply(const ptx_instruction *self, ptx_frame *frame)
{
    /* This also turns away m8n8k4 of halves, whose layout is another. */
    const int elements[] = {self->m * self->n, self->m * self->k, self->n * self->k,
                            self->m * self->n};
    for (int i = 0; i < 4; i++) {
        if (self->operands[i].count * per_register(self->types[i]) * KJEMU_WARP_SIZE != elements[i])
            ptx_unsupported(self);
    }
    if (self->types[1]->kind == TYPE_FLOAT && self->types[1]->bits == 8)
        ptx_require_capability(self, 89);
    lane_part part = {{multiply_together, self->name}, self, frame, {0}};
    warp_run_together(&part.task, frame->caller);
}

/* ---- ldmatrix, stmatrix and movmatrix ---- */

/* Lane `8 * i + r` gives the address of row r of matrix i. */
static uint16_t *element_of(warp_task *const *lanes, int matrix, int lane, int element)
{
    int row = lane / 4, column = lane % 4 * 2 + element;
    return part_of(lanes, 0)->instruction->has[PTX_trans]
               ? &part_of(lanes, matrix * TILE + column)->row[row]
               : &part_of(lanes, matrix * TILE + row)->row[column];
}

static void rows_to_registers(warp_task *const *lanes)
{
    const ptx_operand *registers = &part_of(lanes, 0)->instruction->operands[0];
    for (int lane = 0; lane < KJEMU_WARP_SIZE; lane++) {
        for (int i = 0; i < registers->count; i++)
            ptx_write_term(&registers->terms[i], part_of(lanes, lane)->frame,
                           *element_of(lanes, i, lane, 0) | (uint64_t)*element_of(lanes, i, lane, 1)
                                                                << 16);
    }
}

static void registers_to_rows(warp_task *const *lanes)
{
    const ptx_operand *registers = &part_of(lanes, 0)->instruction->operands[1];
    for (int lane = 0; lane < KJEMU_WARP_SIZE; lane++) {
        for (int i = 0; i < registers->count; i++) {
            uint64_t bits = ptx_read_term(&registers->terms[i], part_of(lanes, lane)->frame);
            *element_of(lanes, i, lane, 0) = (uint16_t)bits;
            *element_of(lanes, i, lane, 1) = (uint16_t)(bits >> 16);
        }
    }
}

/* NULL for a lane whose address is not used. */
static char *checked_row(const ptx_instruction *self, const ptx_frame *frame, bool is_write)
{
    int matrices = self->has[PTX_x4] ? 4 : self->has[PTX_x2] ? 2 : 1;
    if (self->operands[is_write].count != matrices)
        ptx_unsupported(self);
    if (running.thread->number % KJEMU_WARP_SIZE >= matrices * TILE)
        return NULL;
    char *row = ptx_address(self, frame, !is_write);
    if (!kjemu_is_shared(row))
        report_fault("gives %s an address that is not in shared memory", self->name);
    access_check_alignment(row, ROW_BYTES);
    access_check(row, ROW_BYTES, is_write, frame->caller);
    return row;
}

static void load(const ptx_instruction *self, ptx_frame *frame)
{
    lane_part part = {{NULL, self->name}, self, frame, {0}};
    warp_run_together(&part.task, frame->caller);
    const char *row = checked_row(self, frame, false);
    if (row)
        memcpy(part.row, row, ROW_BYTES);
    part.task.run = rows_to_registers;
    warp_run_together(&part.task, frame->caller);
}

static void store(const ptx_instruction *self, ptx_frame *frame)
{
    if (self->operands[1].count > KJEMU_WARP_SIZE / TILE)
        ptx_unsupported(self);
    lane_part part = {{registers_to_rows, self->name}, self, frame, {0}};
    warp_run_together(&part.task, frame->caller);
    char *row = checked_row(self, frame, true);
    if (row)
        memcpy(row, part.row, ROW_BYTES);
    part.task.run = NULL;
    warp_run_together(&part.task, frame->caller);
}

static void transpose(const ptx_instruction *self, ptx_frame *frame)
{
    int lane = running.thread->number % KJEMU_WARP_SIZE;
    uint64_t own = ptx_read(self, frame, 1), result = 0;
    for (int i = 0; i < 2; i++) {
        int holder = (lane % 4 * 2 + i) * 4 + lane / TILE;
        uint64_t pair = warp_collective(KJEMU_SHUFFLE, ~0U, own, holder, frame->caller);
        result |= (pair >> lane / 4 % 2 * 16 & 0xffff) << i * 16;
    }
    ptx_write(self, frame, result);
}

#define SHAPES "m8n8k4 m8n8k16 m8n8k32 m16n8k4 m16n8k8 m16n8k16 m16n8k32 m16n8k64 "
#define MATRICES PTX_SHARED "sync aligned m8n8 x1 x2 x4 trans b16"

const ptx_opcode ptx_matrix_opcodes[] = {
    {"mma", SHAPES "sync aligned row col satfinite rn", 4, 4, multiply, 0, 0},
    {"ldmatrix", MATRICES, 0, 2, load, 0, 0},
    {"stmatrix", MATRICES, 0, 2, store, 0, 90},
    {"movmatrix", "sync aligned m8n8 trans b16", 0, 2, transpose, 0, 0},
    {0},
};
