/* The results of a batch that has not finished, in the user's cache, so that it can resume. */
#pragma once

#include <stdio.h>

#include "common/digest.h"
#include "common/text.h"

/* Starts as {0}, which recalls nothing and keeps nothing. */
typedef struct {
    FILE *file;
    char *path;
    void *earlier; /* a tsearch tree of the results that it had when it was opened */
    void *printed; /* and one of the lines that stdout had then, if that is a file */
} journal;

/* `batch` tells this batch from others. Fails while another process has its journal. */
bool journal_open(journal *self, const char *batch, errmsg *error);

/* The line that an earlier run kept under that key, once; or NULL. The caller frees it. */
char *journal_recall(journal *self, digest_text key);

/* Whether the file that stdout appends to has that line already. */
bool journal_was_printed(const journal *self, const char *line);

void journal_keep(journal *self, digest_text key, const char *line);

/* A finished batch's journal is removed, so that running it again judges it again. */
void journal_close(journal *self, bool is_finished);
