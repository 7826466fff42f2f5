/* Which files of a folder or an archive are the submission. Names are paths below it. */
#pragma once

#include "common/sources.h"

/* On what is looked through, most of which may be passed over. */
enum { SELECTION_MAX_ENTRIES = 20000, SELECTION_MAX_BYTES = 64 << 20 };

/* True if nothing in a folder of this name is ever wanted, as with .git. */
bool selection_skips_folder(const char *name);

/* Whether selection_apply needs to see the file. */
bool selection_may_want(const char *path);

/* Keeps one solution, and drops build products, scripts and other languages' folders. `asked` is a
 * language's name, or NULL. Fails if nothing is left, or if there are several solutions. */
bool selection_apply(source_list *files, const char *asked, errmsg *error);
