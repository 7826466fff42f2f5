/* A problem as its folder describes it. docs/problem-format.md defines the fields. */
#pragma once

#include "common/dtype.h"
#include "common/json.h"
#include "common/sources.h"
#include "common/text.h"
#include "problems/expression.h"
#include "problems/python.h"

enum {
    PROBLEM_MAX_ARGUMENTS = 32,
    PROBLEM_MAX_NAME_BYTES = 64,
    PROBLEM_MAX_REALS = 8,
    PROBLEM_MAX_RANK = 8,
    PROBLEM_MIN_CALLS = 10, /* of a timed case, even when a time budget cuts it short */
    PROBLEM_MAX_CHOICES = 16,
    PROBLEM_MAX_CURVE_POINTS = 16,
    PROBLEM_MAX_CASES = 256, /* public, and as many hidden, in one suite */
    PROBLEM_VERSION_BYTES = 17,
};

#define PROBLEM_TORCH_BASELINE "baseline.py"
#define PROBLEM_TORCH_REFERENCE "reference.py"

typedef enum { ROLE_SCALAR, ROLE_INPUT, ROLE_OUTPUT } argument_role;
typedef enum { DRAW_BY_PLUGIN, DRAW_UNIFORM, DRAW_NORMAL } draw_kind;

/* Every string but the name is an expression over a case's values. */
typedef struct {
    const char *name;
    dtype type;
    argument_role role;
    int rank;
    const char *shape[PROBLEM_MAX_RANK];
    const char *strides[PROBLEM_MAX_RANK]; /* NULL for a contiguous tensor */
    draw_kind draw;
    const char *draw_parameters[2]; /* low and high, or mean and deviation */
    const char *at_least;           /* or NULL */
    bool arrives_zeroed;
    bool has_tolerance; /* in place of the case's */
    tolerance tolerance;
} problem_argument;

/* One of `choices`; or, where there are none, one of min, min + step, ... up to max. */
typedef struct {
    const char *name;
    double choices[PROBLEM_MAX_CHOICES];
    int choice_count;
    int64_t min, max, step;
} problem_value;

typedef struct {
    const char *name;
    problem_value values[EXPRESSION_MAX_NAMES];
    int value_count;
    bool hidden;
    tolerance tolerance; /* its atol is negative where each output's type is to give it */
    int warmups;
    int calls; /* 0 for a case that is not timed */
} problem_case;

typedef struct {
    const char *name;
    problem_case *cases; /* the public ones first */
    size_t case_count;
} problem_suite;

/* How the problem is timed and scored on devices whose model contains `device`. */
typedef struct {
    const char *device;
    bool evict;
    size_t point_count;                        /* 0 keeps the speed-of-light formula */
    double times_us[PROBLEM_MAX_CURVE_POINTS]; /* ascending */
    double scores[PROBLEM_MAX_CURVE_POINTS];
} problem_scoring;

typedef struct {
    const char *name;
    const char *title;
    char *folder; /* absolute; a file, in a format that keeps a problem in one */
    bool shipped; /* installed with kjudge, so its plug-in and baseline are built already */
    /* Hashes of problem.json and `code`. The first leaves out the PyTorch baseline, which `cpu`
     * never runs, so that adding or correcting it starts new boards on accelerators only. */
    char version[PROBLEM_VERSION_BYTES], accelerator_version[PROBLEM_VERSION_BYTES];
    source_list code; /* the reference, the baselines and their headers */

    /* For another judge's problem, whose arguments and cases only its own code can tell. */
    const char *format;   /* its adapter's name; NULL for problem.json */
    char *entry_path;     /* the file in `code` that the adapter starts from */
    text_list data_paths; /* folders of this host that the adapter may read */
    source_list imports;  /* modules that the format gives every solution */

    buffer statement;         /* Markdown */
    source_list translations; /* of the statement */
    source_list starters;

    problem_argument arguments[PROBLEM_MAX_ARGUMENTS];
    int argument_count;
    const char *rows, *flops, *bytes; /* expressions; NULL where the reference is to count them */
    bool has_python_reference;        /* reference.py, and no reference.c */
    problem_suite *suites;
    size_t suite_count;
    problem_scoring *scorings;
    size_t scoring_count;
    problem_python python;

    /* These two own the strings above. */
    cJSON *document;
    text_list numerals;
} problem;

/* Loads a shipped problem by its name, or a problem of any format by a path: anything with a '/'
 * in it, or that is a problem and is not named like a shipped one. */
problem *problem_open(const char *name_or_path, errmsg *error);

/* Whether the file or folder is one problem, in any format; or a folder with problems below it. */
bool problem_is_at(const char *path);
bool problem_is_set(const char *path);

/* Adds the path of each problem below the folder, with "2" before "10". None is an error. */
bool problem_list_set(const char *folder, text_list *paths, errmsg *error);

/* Loads a folder that has problem.json. */
problem *problem_load_folder(const char *folder, errmsg *error);

/* Where the shipped problem of that name would be. The caller frees it. */
char *problem_shipped_folder(const char *name);

/* Sets both versions from `document` and `code`. */
void problem_set_version(problem *self);

/* Only what problem.json says, from a parsed document that the problem then owns. */
problem *problem_from_json(cJSON *document, errmsg *error);

/* The same where the reference is in Python, which lets more be left out. */
problem *problem_from_json_with_python(cJSON *document, errmsg *error);

void problem_free(problem *self);

static inline void problem_free_at(problem **self)
{
    problem_free(*self);
}

/* Whether its reference runs in the reference process, and is no plug-in. */
static inline bool problem_is_python(const problem *self)
{
    return self->has_python_reference || self->format;
}

/* The nearest in size stands for a missing tiny, small or full. Otherwise NULL, with a message that
 * lists the suites. A suite of another judge's problem has no cases until a job has asked. */
const problem_suite *problem_find_suite(const problem *self, const char *name, errmsg *error);

/* The rule for a device model; never NULL. */
const problem_scoring *problem_scoring_for(const problem *self, const char *device_model);

/* "scalar", "input" or "output". */
const char *problem_role_name(argument_role role);

bool problem_is_case_name(const char *name, size_t max_bytes);

/* Adds the arguments' names to `all`, and those of the outputs to `outputs` too. */
void problem_name_arguments(const problem *self, text_list *all, text_list *outputs);

/* What anyone may know: name, titles and version and, with `in_full`, the statements, starters,
 * signature, arguments and each suite's public cases. Of hidden cases it gives only the count. */
cJSON *problem_describe(const problem *self, bool in_full);

typedef struct {
    problem **problems; /* sorted by name, as strverscmp does */
    size_t count;
} problem_catalog;

/* The shipped problems, and the problems and sets at `paths`, which may be NULL. One with a shipped
 * problem's name replaces it. A problem that does not load, or differs from another of its name, is
 * an error; in a set, it is logged and left out. */
bool problem_catalog_load(const text_list *paths, problem_catalog *catalog, errmsg *error);
void problem_catalog_drop_shipped(problem_catalog *catalog);

/* By name only, never by path. NULL, with a message that lists the names, if there is none. */
const problem *problem_catalog_find(const problem_catalog *catalog, const char *name,
                                    errmsg *error);
void problem_catalog_free(problem_catalog *catalog);
