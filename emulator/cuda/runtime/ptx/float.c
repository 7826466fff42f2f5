#include "emulator/cuda/runtime/ptx/float.h"

#include <float.h>
#include <math.h>

#include "emulator/cuda/runtime/ptx/opcodes.h"

enum { ADD, SUB, MUL, FMA, DIV, RCP, SQRT, RSQRT, ABS, NEG, MIN, MAX, SIGN };
enum { EX2 = SIGN + 1, LG2, SIN, COS, TANH };

static double flush(const ptx_instruction *self, const ptx_type *type, double value)
{
    double least = type->fraction_bits == 10 && type->bits == 16 ? 0x1p-14 : FLT_MIN;
    return self->has[PTX_ftz] && fabs(value) < least ? copysign(0, value) : value;
}

double ptx_float_read(const ptx_instruction *self, const ptx_type *type, uint64_t bits, int element)
{
    return flush(self, type, ptx_decode(type, bits, element));
}

uint64_t ptx_float_result(const ptx_instruction *self, const ptx_type *type, double value)
{
    if (self->has[PTX_sat])
        value = value > 1 ? 1 : value > 0 ? value : 0;
    if (self->has[PTX_relu] && value < 0)
        value = 0;
    uint64_t bits = ptx_encode(type, flush(self, type, value), ptx_rounding(self));
    return bits - (self->has[PTX_satfinite] && isinf(ptx_decode(type, bits, 0)));
}

static double extreme(const ptx_instruction *self, double a, double b)
{
    if (isnan(a) || isnan(b))
        return self->has[PTX_NaN] ? NAN : isnan(a) ? b : a;
    bool is_less = a < b || (a == b && signbit(a));
    return is_less == (self->opcode->variant == MIN) ? a : b;
}

/* Rounding this once more, to the instruction's type, gives the correctly rounded result. */
static double fused(const ptx_instruction *self, double a, double b, double c)
{
    return self->types[0]->bits == 64 ? fma(a, b, c)
                                      : kjemu_fma_to_odd((float)a, (float)b, (float)c);
}

static double calculate(const ptx_instruction *self, double a, double b, double c)
{
    switch (self->opcode->variant) {
    case ADD:
        return fused(self, a, 1, b);
    case SUB:
        return fused(self, a, 1, -b);
    case MUL:
        return a * b;
    case FMA:
        return fused(self, a, b, c);
    case DIV:
        return a / b;
    case RCP:
        return 1 / a;
    case SQRT:
        return sqrt(a);
    case RSQRT:
        return 1 / sqrt(a);
    case ABS:
        return fabs(a);
    case NEG:
        return -a;
    case SIGN:
        return copysign(b, a);
    case EX2:
        return exp2(a);
    case LG2:
        return log2(a);
    case SIN:
        return sin(a);
    case COS:
        return cos(a);
    case TANH:
        return tanh(a);
    default:
        return extreme(self, a, b);
    }
}

static void arithmetic(const ptx_instruction *self, ptx_frame *frame)
{
    const ptx_type *type = self->types[0];
    if ((type->bits == 64 && ptx_rounding(self) != KJEMU_RN) ||
        self->operand_count != self->opcode->least_operands)
        ptx_unsupported(self);
    /* Before sm_90, fma is the only sum or product of bfloat16. */
    if (type->fraction_bits == 7 && self->opcode->variant <= MUL)
        ptx_require_capability(self, 90);
    uint64_t result = 0;
    for (int i = 0; i < type->count; i++) {
        double in[3] = {0};
        for (int operand = 1; operand < self->operand_count; operand++)
            in[operand - 1] = ptx_float_read(self, type, ptx_read(self, frame, operand), i);
        result |= ptx_float_result(self, type, calculate(self, in[0], in[1], in[2]))
                  << i * type->bits;
    }
    ptx_write(self, frame, result);
}

#define ROUNDED "rn rz rm rp ftz "

const ptx_opcode ptx_float_opcodes[] = {
    {"add", ROUNDED "sat", 1, 3, arithmetic, ADD, 0},
    {"sub", ROUNDED "sat", 1, 3, arithmetic, SUB, 0},
    {"mul", ROUNDED "sat", 1, 3, arithmetic, MUL, 0},
    {"fma", ROUNDED "sat relu", 1, 4, arithmetic, FMA, 0},
    {"mad", ROUNDED "sat", 1, 4, arithmetic, FMA, 0},
    {"div", ROUNDED "approx full", 1, 3, arithmetic, DIV, 0},
    {"rcp", ROUNDED "approx", 1, 2, arithmetic, RCP, 0},
    {"sqrt", ROUNDED "approx", 1, 2, arithmetic, SQRT, 0},
    {"rsqrt", "approx ftz", 1, 2, arithmetic, RSQRT, 0},
    {"abs", "ftz", 1, 2, arithmetic, ABS, 0},
    {"neg", "ftz", 1, 2, arithmetic, NEG, 0},
    {"min", "ftz NaN", 1, 3, arithmetic, MIN, 0},
    {"max", "ftz NaN", 1, 3, arithmetic, MAX, 0},
    {"copysign", "", 1, 3, arithmetic, SIGN, 0},
    {"ex2", "approx ftz", 1, 2, arithmetic, EX2, 0},
    {"lg2", "approx ftz", 1, 2, arithmetic, LG2, 0},
    {"sin", "approx ftz", 1, 2, arithmetic, SIN, 0},
    {"cos", "approx ftz", 1, 2, arithmetic, COS, 0},
    {"tanh", "approx", 1, 2, arithmetic, TANH, 0},
    {0},
};
