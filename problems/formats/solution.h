/* What a solution that was written for another judge needs before it is built. */
#pragma once

#include "problems/problem.h"

/* Starts as {0}. */
typedef struct {
    source_list files;
    char *entry_name;

    /* Only from a solution's JSON, as SOL-ExecBench and FlashInfer-Bench have them. */
    char *entry_file;
    bool takes_outputs; /* after the inputs, where otherwise it returns them */
} foreign_solution;

/* Whether the sources are such a JSON file, with any that it only names. */
bool solution_is_packed(const source_list *sources);

bool solution_unpack(const source_list *sources, foreign_solution *solution, errmsg *error);

/* The files to build for a problem in another judge's format: those inside a JSON file; Python
 * with the modules that the format gives it; or compiled sources, with the format's entry renamed
 * to run_kernel. */
bool solution_prepare(const problem *target, const source_list *sources, bool is_python,
                      foreign_solution *solution, errmsg *error);

void solution_free(foreign_solution *solution);
