#include "problems/expression.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "common/memory.h"

enum { MAX_DEPTH = 32 };

typedef struct {
    const char *at;
    const expression_scope *scope;
    int depth;
    errmsg *error;
} parser;

static const struct {
    const char *name;
    double (*of_one)(double);
    double (*of_two)(double, double);
} functions[] = {
    {"sqrt", sqrt, NULL}, {"ceil", ceil, NULL}, {"floor", floor, NULL},
    {"min", NULL, fmin},  {"max", NULL, fmax},
};

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return isdigit((unsigned char)*text) ? 0 : length;
}

bool expression_is_name(const char *text)
{
    return *text && name_length(text) == strlen(text);
}

static bool take(parser *self, char wanted)
{
    self->at += strspn(self->at, " \t");
    if (*self->at != wanted)
        return false;
    self->at++;
    return true;
}

static bool expected(const parser *self, const char *what)
{
    if (!*self->at)
        return FAIL(self->error, "expected %s at the end", what);
    return FAIL(self->error, "expected %s at '%.20s'", what, self->at);
}

static bool in_range(const parser *self, double value)
{
    if (!isfinite(value))
        return FAIL(self->error, "the result is not a finite number");
    return fabs(value) < 0x1p53 || FAIL(self->error, "%g is too large; the limit is 2^53", value);
}

static bool is_word(const char *name, const char *text, size_t length)
{
    return strlen(name) == length && memcmp(name, text, length) == 0;
}

static bool parse_sum(parser *self, double *result);

static bool parse_call(parser *self, const char *name, size_t length, double *result)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (!is_word(functions[i].name, name, length))
            continue;
        double first, second;
        if (!parse_sum(self, &first))
            return false;
        if (functions[i].of_one) {
            *result = functions[i].of_one(first);
        } else {
            if (!(take(self, ',') || expected(self, "','")) || !parse_sum(self, &second))
                return false;
            *result = functions[i].of_two(first, second);
        }
        return take(self, ')') || expected(self, "')'");
    }
    return FAIL(self->error, "unknown function '%.*s'", (int)length, name);
}

static bool parse_atom(parser *self, double *result)
{
    if (take(self, '('))
        return parse_sum(self, result) && (take(self, ')') || expected(self, "')'"));
    if (isdigit((unsigned char)*self->at)) {
        char *end;
        *result = strtod(self->at, &end);
        self->at = end;
        return true;
    }
    const char *name = self->at;
    size_t length = name_length(name);
    if (length == 0)
        return expected(self, "a number or a name");
    self->at += length;
    if (take(self, '('))
        return parse_call(self, name, length, result);
    for (int i = 0; i < self->scope->count; i++) {
        if (is_word(self->scope->names[i], name, length)) {
            *result = self->scope->numbers[i];
            return true;
        }
    }
    return FAIL(self->error, "'%.*s' has no value", (int)length, name);
}

static bool parse_signed(parser *self, double *result)
{
    double sign = 1;
    *result = 0;
    while (take(self, '-'))
        sign = -sign;
    if (!parse_atom(self, result))
        return false;
    *result *= sign;
    return in_range(self, *result);
}

static bool parse_product(parser *self, double *result)
{
    if (!parse_signed(self, result))
        return false;
    for (bool times; (times = take(self, '*')) || take(self, '/');) {
        double operand;
        if (!parse_signed(self, &operand))
            return false;
        *result = times ? *result * operand : *result / operand;
        if (!in_range(self, *result))
            return false;
    }
    return true;
}

static bool parse_sum(parser *self, double *result)
{
    if (++self->depth > MAX_DEPTH)
        return FAIL(self->error, "more than %d levels of brackets", MAX_DEPTH);
    if (!parse_product(self, result))
        return false;
    for (bool plus; (plus = take(self, '+')) || take(self, '-');) {
        double operand;
        if (!parse_product(self, &operand))
            return false;
        *result += plus ? operand : -operand;
        if (!in_range(self, *result))
            return false;
    }
    self->depth--;
    return true;
}

bool expression_evaluate(const char *text, const expression_scope *scope, double *result,
                         errmsg *error)
{
    parser self = {.at = text, .scope = scope, .error = error};
    return parse_sum(&self, result) && (!*self.at || expected(&self, "an operator"));
}
