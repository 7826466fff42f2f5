/* One case made concrete: its values drawn, its shapes worked out, and the inputs and expected
 * outputs of its current call. */
#pragma once

#include "problems/plugin.h"
#include "problems/problem.h"
#include "problems/random.h"

typedef struct {
    const problem_argument *spec;
    double number; /* of a scalar */
    int64_t shape[PROBLEM_MAX_RANK];
    size_t count;
    size_t bytes;
    double draw_parameters[2];
    double at_least;
    /* Of an input, what the kernel reads; of an output, what the reference wrote. The caller
     * provides `bytes` for each before the first draw, zeroed if the plug-in is to write them. */
    void *data;
} instance_argument;

typedef struct {
    const problem *problem;
    const problem_case *spec;
    const kj_plugin *plugin;
    random_key key;
    expression_scope values;
    instance_argument arguments[PROBLEM_MAX_ARGUMENTS];
    int64_t rows;
    double flops;
    double bytes;        /* the least that a kernel must move */
    size_t tensor_bytes; /* of all inputs and outputs */
    uint64_t draws;
    bool is_drawn_ahead;
} instance;

/* Loads a built reference.c. It stays loaded. */
const kj_plugin *instance_load_plugin(const char *path, errmsg *error);

/* Allocates nothing. The same seed and case give the same values and the same run of inputs.
 * `plugin` may be NULL where only the shapes of a public case are wanted. */
bool instance_plan(instance *self, const problem *owner, const problem_case *spec,
                   const kj_plugin *plugin, uint64_t seed, errmsg *error);

/* Works out the shapes and counts from `values`. The error names the field of problem.json. */
bool instance_evaluate(instance *self, errmsg *error);

/* Writes inputs that no earlier call has seen. */
void instance_draw(instance *self);

/* Does early the part of the next instance_draw that is not the plug-in's. */
void instance_draw_ahead(instance *self);

/* Computes those rows, in ascending order, of the expected outputs; every row if `rows` is NULL. */
void instance_reference(const instance *self, const int64_t *rows, int64_t row_count);

/* The plug-in's group for a row. Requires that it has groups. */
int64_t instance_group_of_row(const instance *self, int64_t row);
