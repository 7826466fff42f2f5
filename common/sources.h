/* A submission's files, and the rules that they meet wherever they come from. */
#pragma once

#include <stddef.h>

#include "common/errmsg.h"

enum { SOURCES_MAX_NAME_BYTES = 255, SOURCES_MAX_FILES = 512 /* that settings can allow */ };

typedef struct {
    char *name;  /* a relative path */
    char *bytes; /* as submitted, and then a NUL */
    size_t size;
} source_file;

/* Starts as {0} and owns its files. */
typedef struct {
    source_file *files;
    size_t count;
} source_list;

/* Copies both, and drops a leading "./" from the name. Checks nothing. */
void sources_add(source_list *list, const char *name, const void *bytes, size_t size);

/* Makes the names relative to the deepest folder that holds all the files. */
void sources_drop_common_folder(source_list *list);

/* Refuses too many files or bytes; no file, or only empty ones; a file that is not text; a name
 * that is absolute, leaves the folder, could be read as a compiler's option or clashes. */
bool sources_check(const source_list *list, size_t max_files, size_t max_bytes, errmsg *error);

void sources_free(source_list *list);
