/* The arithmetic in problem.json: numbers, names, + - * /, brackets, sqrt, ceil, floor, min, max.
 */
#pragma once

#include "common/errmsg.h"

enum { EXPRESSION_MAX_NAMES = 32 };

/* The names that an expression may use. */
typedef struct {
    const char *names[EXPRESSION_MAX_NAMES];
    double numbers[EXPRESSION_MAX_NAMES];
    int count;
} expression_scope;

/* Division is real, not integer. Fails on any step that is not finite or reaches 2^53, so whole
 * numbers stay exact and nothing overflows. */
bool expression_evaluate(const char *text, const expression_scope *scope, double *result,
                         errmsg *error);

/* Letters, digits and underscores, and no digit first. */
bool expression_is_name(const char *text);
