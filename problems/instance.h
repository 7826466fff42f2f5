/* One case made concrete: its values drawn, its shapes worked out, and the inputs and expected
 * outputs of its current call. */
#pragma once

#include "problems/plugin.h"
#include "problems/problem.h"
#include "problems/random.h"

typedef struct {
    const problem_argument *spec;
    double number;   /* of a scalar */
    int64_t integer; /* the same, exactly, if it is whole */
    int64_t shape[PROBLEM_MAX_RANK], strides[PROBLEM_MAX_RANK];
    size_t count; /* from the first element to the last, with any that the strides skip */
    size_t bytes;
    double draw_parameters[2];
    double at_least;
    /* Of an input, what the kernel reads; of an output, what the reference wrote. The caller
     * provides `bytes` for each before the first draw, zeroed if the plug-in is to write them. */
    void *data;
    void *drawn; /* the same for an input; what an in-place argument holds before the call */
    bool is_drawn_on_card; /* and so not by instance_draw */
    tolerance allowed;     /* of an output; its atol is negative where the type is to give it */
} instance_argument;

/* What the report says of a wrong output. */
typedef struct {
    char output[PROBLEM_MAX_NAME_BYTES + 1]; /* empty if there is none */
    size_t count, total;
    double max_abs_error, max_rel_error;
} instance_mismatch;

typedef struct {
    const problem *problem;
    const problem_case *spec;
    const kj_plugin *plugin;
    random_key key;
    expression_scope values;
    instance_argument arguments[PROBLEM_MAX_ARGUMENTS];
    int argument_count;
    bool has_writable_inputs;
    bool is_drawn_ahead;
    bool is_drawn_whole; /* in every call, however large an input is */
    const char *call;    /* NULL, or what a Python runner must know besides */
    int64_t rows;
    double flops;
    double bytes;        /* the least that a kernel must move */
    size_t tensor_bytes; /* of all inputs and outputs */
    uint64_t draws;
    instance_mismatch mismatch;
} instance;

static inline bool instance_is_in_place(const instance_argument *tensor)
{
    return tensor->spec->role == ROLE_OUTPUT && tensor->spec->draw != DRAW_BY_PLUGIN;
}

/* Loads a built reference.c. It stays loaded. */
const kj_plugin *instance_load_plugin(const char *path, errmsg *error);

random_key instance_key(const problem_case *spec, uint64_t seed);

/* Allocates nothing. The same seed and case give the same values and the same run of inputs.
 * `plugin` may be NULL where only the shapes of a public case are wanted. */
bool instance_plan(instance *self, const problem *owner, const problem_case *spec,
                   const kj_plugin *plugin, uint64_t seed, errmsg *error);

/* Works out the shapes and counts from `values`. The error names the field of problem.json. */
bool instance_evaluate(instance *self, errmsg *error);

/* Moves on to inputs that no earlier call has seen, and writes them if there is a plug-in. */
void instance_draw(instance *self);

/* Does early the part of the next instance_draw that is not the plug-in's. */
void instance_draw_ahead(instance *self);

/* Computes those rows, in ascending order, of the expected outputs; every row if `rows` is NULL. */
void instance_reference(const instance *self, const int64_t *rows, int64_t row_count);

/* The plug-in's group for a row. Requires that it has groups. */
int64_t instance_group_of_row(const instance *self, int64_t row);
