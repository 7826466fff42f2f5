/* The languages that kernels are written in. Each is one row of the table in language.c. */
#pragma once

#include "common/sources.h"
#include "common/text.h"
#include "judged/job/request.h"

struct language {
    const char *name;
    const char *extensions; /* space-separated */
    const char *compiler;   /* NULL unless it is GCC */
    const char *dialect;    /* for its -x */
    /* The file names to try in a problem's starters folder; the first is the one to write. */
    const char *starters;
    const char *control; /* a source that any sound toolchain builds; NULL for Python */
};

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

/* Adds to a compiler's command the sources that are compiled by themselves. */
void language_add_units(const language *self, const source_list *sources, text_list *command);

static inline bool language_is_python(const language *self)
{
    return !self->control;
}

/* The path of the problem's starter, or NULL. The caller frees it. */
char *language_starter(const language *self, const problem *target);
