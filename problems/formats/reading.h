/* What the readers of other judges' formats share. */
#pragma once

#include "problems/problem.h"

/* Whether `folder` has an entry of that name. */
bool format_has(const char *folder, const char *name);

/* The file's text with LF line ends and no byte-order mark, so that a checkout on Windows has the
 * same version. With a NULL `name`, `folder` is the file. The caller frees it. */
char *format_read(const char *folder, const char *name, errmsg *error);

/* Adds that text to the list under the name `as`. */
bool format_add_file(source_list *list, const char *as, const char *folder, const char *name,
                     errmsg *error);

/* The last part of the path's parent. The caller frees it. */
char *format_parent_name(const char *path);

/* Makes a problem's name of any text: '_' stands for each run of other characters, and a name
 * that is too long ends in a hash of the whole. */
void format_set_name(problem *self, const char *text, const char *title);

/* Moves `*markdown` past its front matter, and returns that; an empty object if it has none. */
cJSON *format_take_front_matter(const char **markdown);

/* Adds a section with the code to the statement. */
void format_add_listing(problem *self, const char *heading, const char *python);
