/* The languages that kernels are written in. Each is one row of the table in language.c. */
#pragma once

#include "judged/build/recipe.h"

/* NULL past the last. */
const language *language_at(size_t index);

/* NULL, with a message that lists the languages, if there is none of that name. */
const language *language_find(const char *name, errmsg *error);

/* NULL for a header, or any other file that is not compiled by itself. */
const language *language_of_file(const char *name);
bool language_is_header(const char *name);

/* Like language_of_file, with a message that lists the languages. */
const language *language_detect_file(const char *name, errmsg *error);

/* By the files' names. C and C++ together are C++, and either with CUDA is CUDA. C++ that
 * includes kernel_operator.h is Ascend C. Python files count only where there are no others, and by
 * what they import. */
const language *language_detect(const source_list *sources, errmsg *error);

bool language_runs_on(const language *self, const device_kind *kind);

/* The same, for choosing a device: false too where the sources are written for another target. */
bool language_suits(const language *self, const source_list *sources, const device_kind *kind);

/* The names of those that run there, space-separated. The caller frees it. */
char *language_names_for(const device_kind *kind);

/* Builds the order's sources by its language's recipe. Its `units` are filled in here. */
recipe language_build;

/* The problem's starter for that kind of device, or NULL. The problem owns it. */
const source_file *language_starter(const language *self, const problem *target,
                                    const device_kind *kind);
