/* A list of users, read from a spreadsheet. docs/contests.md names the columns. */
#pragma once

#include "store/users.h"
#include "webapi/formats/sheet.h"

/* Its strings belong to the roster. */
typedef struct {
    size_t row; /* as a spreadsheet numbers it */
    const char *name;
    user_change details;
} roster_entry;

/* Starts as {0}. */
typedef struct {
    sheet cells;
    roster_entry *entries;
    size_t count;
    text_list ignored_columns;
} roster;

/* The error names every wrong row, as far as it has room. Free the roster even then. */
bool roster_read(const buffer *bytes, const char *encoding, roster *self, errmsg *error);
void roster_free(roster *self);
