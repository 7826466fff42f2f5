/* Where a vendor's toolkit is installed on this host. */
#pragma once

#include "common/errmsg.h"
#include "common/text.h"

/* The patterns are those of file_match. */
typedef struct {
    const char *variables; /* space-separated; the first that is set names the folder */
    const char *program;   /* else the folder above the one where PATH finds this, or NULL */
    const char *usual;     /* else a pattern below / */
    const char *holds[2];  /* patterns that match in a whole toolkit; the second may be NULL */
    const char *remedy;    /* for a host without its compiler */
    char *folder;          /* what toolkit_folder has found */
} toolkit;

/* Its real path, or NULL. */
const char *toolkit_folder(toolkit *self);

/* Adds the paths that match below it, if it is installed. */
void toolkit_match(toolkit *self, const char *pattern, text_list *paths);

/* Starts a command with the first program that matches. Fails with the remedy. */
bool toolkit_add_program(toolkit *self, const char *pattern, text_list *command, errmsg *error);

/* Sets the sandbox's PATH to the folders that match, and then the system's. */
void toolkit_set_path(toolkit *self, const char *pattern, text_list *environment);
