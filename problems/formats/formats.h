/* The table of other judges' formats. */
#pragma once

#include "problems/formats/format.h"

/* The format of the problem at `path`, or NULL. */
const problem_format *formats_recognise(const char *path);

/* By its name; or NULL. */
const problem_format *formats_find(const char *name);

/* A problem with only what the format itself decides. */
problem *formats_begin(const problem_format *format);

problem *formats_load(const problem_format *format, const char *path, errmsg *error);
