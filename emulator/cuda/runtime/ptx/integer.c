/* PTX's integer and bitwise instructions. */
#include "emulator/cuda/runtime/ptx/opcodes.h"

enum { ADD, SUB, DIV, REM, ABS, NEG, MIN, MAX, SAD };
enum { AND, OR, XOR, NOT, CNOT, SHL, SHR, POPC, CLZ, BREV, BFIND };

static __int128 number(const ptx_instruction *self, const ptx_frame *frame, int operand)
{
    uint64_t bits = ptx_extend(self->types[0], ptx_read(self, frame, operand));
    return self->types[0]->kind == TYPE_SIGNED ? (__int128)(int64_t)bits : (__int128)bits;
}

static __int128 calculate(int operation, __int128 a, __int128 b, __int128 c)
{
    switch (operation) {
    case ADD:
        return a + b;
    case SUB:
        return a - b;
    case DIV:
        return b ? a / b : -1;
    case REM:
        return b ? a % b : -1;
    case ABS:
        return a < 0 ? -a : a;
    case NEG:
        return -a;
    case MIN:
        return a < b ? a : b;
    case MAX:
        return a > b ? a : b;
    default:
        return c + (a < b ? b - a : a - b);
    }
}

static void arithmetic(const ptx_instruction *self, ptx_frame *frame)
{
    __int128 result = calculate(self->opcode->variant, number(self, frame, 1),
                                number(self, frame, 2), number(self, frame, 3));
    ptx_write(self, frame,
              self->has[PTX_sat] ? ptx_saturate(self->types[0], result) : (uint64_t)result);
}

/* An absent addend reads as zero. */
static void multiply(const ptx_instruction *self, ptx_frame *frame)
{
    __uint128_t product = (__uint128_t)number(self, frame, 1) * (__uint128_t)number(self, frame, 2);
    product >>= self->has[PTX_hi] ? self->types[0]->bits : 0;
    ptx_write(self, frame, (uint64_t)product + ptx_read(self, frame, 3));
}

static void dot_product(const ptx_instruction *self, ptx_frame *frame)
{
    int count = self->opcode->variant, first = self->has[PTX_hi] ? 2 : 0;
    ptx_type left = {.kind = self->types[0]->kind, .bits = 32 / count, .count = 1};
    ptx_type right = {.kind = self->types[1]->kind, .bits = 8, .count = 1};
    uint64_t sum = ptx_read(self, frame, 3);
    for (int i = 0; i < count; i++)
        sum += ptx_extend(&left, ptx_read(self, frame, 1) >> i * left.bits) *
               ptx_extend(&right, ptx_read(self, frame, 2) >> (first + i) * 8);
    ptx_write(self, frame, sum);
}

static int significant_bits(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

static uint64_t reversed(uint64_t value, int bits)
{
    uint64_t result = 0;
    for (int bit = 0; bit < bits; bit++)
        result = result << 1 | (value >> bit & 1);
    return result;
}

static uint64_t on_bits(const ptx_instruction *self, __int128 a, uint64_t b)
{
    int bits = self->types[0]->bits, shift = (uint32_t)b < 64 ? (int)b : 64;
    int top = significant_bits((uint64_t)(a < 0 ? ~a : a));
    switch (self->opcode->variant) {
    case AND:
        return (uint64_t)a & b;
    case OR:
        return (uint64_t)a | b;
    case XOR:
        return (uint64_t)a ^ b;
    case NOT:
        return (uint64_t)~a;
    case CNOT:
        return !a;
    case SHL:
        return (uint64_t)((__uint128_t)a << shift);
    case SHR:
        return (uint64_t)(a >> shift);
    case POPC:
        return (uint64_t)__builtin_popcountll((uint64_t)a);
    case CLZ:
        return (uint64_t)(bits - top);
    case BREV:
        return reversed((uint64_t)a, bits);
    default:
        return (uint64_t)(top && self->has[PTX_shiftamt] ? bits - top : top - 1);
    }
}

static void bitwise(const ptx_instruction *self, ptx_frame *frame)
{
    ptx_write(self, frame, on_bits(self, number(self, frame, 1), ptx_read(self, frame, 2)));
}

static void look_up(const ptx_instruction *self, ptx_frame *frame)
{
    uint64_t a = ptx_read(self, frame, 1), b = ptx_read(self, frame, 2);
    uint64_t c = ptx_read(self, frame, 3), table = ptx_read(self, frame, 4), result = 0;
    for (int row = 0; row < 8; row++) {
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    }
    ptx_write(self, frame, result);
}

static uint64_t pair(const ptx_instruction *self, const ptx_frame *frame)
{
    return ptx_read(self, frame, 2) << 32 | (uint32_t)ptx_read(self, frame, 1);
}

static void permute(const ptx_instruction *self, ptx_frame *frame)
{
    uint64_t bytes = pair(self, frame), selector = ptx_read(self, frame, 3), result = 0;
    for (int i = 0; i < 4; i++, selector >>= 4) {
        uint64_t byte = bytes >> (selector & 7) * 8 & 0xff;
        result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
    }
    ptx_write(self, frame, result);
}

static int shift_of(const ptx_instruction *self, const ptx_frame *frame, int operand)
{
    uint32_t by = (uint32_t)ptx_read(self, frame, operand);
    return (int)(self->has[PTX_clamp] && by > 31 ? 32 : by % 32);
}

static void funnel_shift(const ptx_instruction *self, ptx_frame *frame)
{
    int by = shift_of(self, frame, 3);
    ptx_write(self, frame,
              self->has[PTX_l] ? pair(self, frame) << by >> 32 : pair(self, frame) >> by);
}

static void make_mask(const ptx_instruction *self, ptx_frame *frame)
{
    ptx_write(self, frame,
              ptx_low_bits(~0ULL, shift_of(self, frame, 2)) << shift_of(self, frame, 1));
}

static void extract_field(const ptx_instruction *self, ptx_frame *frame)
{
    int start = (uint8_t)ptx_read(self, frame, 2), length = (uint8_t)ptx_read(self, frame, 3);
    ptx_type field = {.kind = self->types[0]->kind, .bits = length < 64 ? length : 64, .count = 1};
    uint64_t shifted = (uint64_t)(number(self, frame, 1) >> (start < 64 ? start : 64));
    ptx_write(self, frame, length ? ptx_extend(&field, shifted) : 0);
}

static void insert_field(const ptx_instruction *self, ptx_frame *frame)
{
    int start = (uint8_t)ptx_read(self, frame, 3), length = (uint8_t)ptx_read(self, frame, 4);
    uint64_t mask = start < 64 ? ptx_low_bits(~0ULL, length) << start : 0;
    ptx_write(self, frame,
              (ptx_read(self, frame, 1) << start % 64 & mask) | (ptx_read(self, frame, 2) & ~mask));
}

const ptx_opcode ptx_integer_opcodes[] = {
    {"add", "sat", 1, 3, arithmetic, ADD, 0},
    {"sub", "sat", 1, 3, arithmetic, SUB, 0},
    {"div", "", 1, 3, arithmetic, DIV, 0},
    {"rem", "", 1, 3, arithmetic, REM, 0},
    {"abs", "", 1, 2, arithmetic, ABS, 0},
    {"neg", "", 1, 2, arithmetic, NEG, 0},
    {"min", "", 1, 3, arithmetic, MIN, 0},
    {"max", "", 1, 3, arithmetic, MAX, 0},
    {"sad", "", 1, 4, arithmetic, SAD, 0},
    {"mul", "lo hi wide", 1, 3, multiply, 0, 0},
    {"mad", "lo hi wide", 1, 4, multiply, 0, 0},
    {"dp4a", "", 2, 4, dot_product, 4, 0},
    {"dp2a", "lo hi", 2, 4, dot_product, 2, 0},
    {"and", "", 1, 3, bitwise, AND, 0},
    {"or", "", 1, 3, bitwise, OR, 0},
    {"xor", "", 1, 3, bitwise, XOR, 0},
    {"not", "", 1, 2, bitwise, NOT, 0},
    {"cnot", "", 1, 2, bitwise, CNOT, 0},
    {"shl", "", 1, 3, bitwise, SHL, 0},
    {"shr", "", 1, 3, bitwise, SHR, 0},
    {"popc", "", 1, 2, bitwise, POPC, 0},
    {"clz", "", 1, 2, bitwise, CLZ, 0},
    {"brev", "", 1, 2, bitwise, BREV, 0},
    {"bfind", "shiftamt", 1, 2, bitwise, BFIND, 0},
    {"lop3", "", 1, 5, look_up, 0, 0},
    {"prmt", "", 1, 4, permute, 0, 0},
    {"shf", "l r clamp wrap", 1, 4, funnel_shift, 0, 0},
    {"bmsk", "clamp wrap", 1, 3, make_mask, 0, 0},
    {"bfe", "", 1, 4, extract_field, 0, 0},
    {"bfi", "", 1, 5, insert_field, 0, 0},
    {0},
};
