/* A list of users, read from a spreadsheet. docs/rosters.md names the columns. */
#pragma once

#include "store/users.h"
#include "webapi/formats/sheet.h"

/* Its strings belong to the roster. */
typedef struct {
    size_t row; /* as a spreadsheet numbers it */
    const char *name;
    const char *section; /* NULL without such a column; several are joined with commas or "and" */
    user_change details;
} roster_entry;

/* Starts as {0}. */
typedef struct {
    sheet cells;
    text_list made; /* strings that are not a cell as it stands */
    roster_entry *entries;
    size_t count;
    const char *name_column;
    text_list ignored_columns;
    size_t test_students; /* left out */
} roster;

/* The error names every wrong row, as far as it has room. Free the roster even then. */
bool roster_read(const buffer *bytes, const char *encoding, roster *self, errmsg *error);
void roster_free(roster *self);

/* Puts as many as fit in the error, and is false. */
bool roster_list_mistakes(const text_list *mistakes, errmsg *error);

/* The tokens in an import's summary, as a spreadsheet to hand out. */
void roster_write_tokens(const cJSON *summary, buffer *file);
