/* What follows from a problem's arguments alone: the declaration of run_kernel, and starters. */
#pragma once

#include "problems/problem.h"

/* The C declaration. The caller frees it. */
char *signature_in_c(const problem *self);

/* Adds an empty run_kernel in each language that `starters` has no file for. */
void signature_add_starters(const problem *self, source_list *starters);
