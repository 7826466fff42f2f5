/* Which column of a roster says what. docs/rosters.md lists the headings. */
#pragma once

#include "webapi/formats/sheet.h"

typedef enum {
    /* A user's name comes from the first of these five that the file has, or else the email. */
    COLUMN_LOGIN,
    COLUMN_NUMBER,
    COLUMN_ID, /* Canvas's own in its exports; beside a login, it may only count the rows */
    COLUMN_NAME,
    COLUMN_FULL_NAME,

    COLUMN_EMAIL,
    COLUMN_FIRST_NAME,
    COLUMN_LAST_NAME,
    COLUMN_TEAM,
    COLUMN_ROLE,
    COLUMN_SECTION,
    COLUMN_COUNT,
} roster_column;

typedef struct {
    size_t row;
    int places[COLUMN_COUNT]; /* -1 where there is no such column, or it is not used */
    roster_column name_from, full_name_from;
    bool is_canvas;
} roster_header;

/* Parses the text with the separator that gives the best header. Free the cells even after a
 * failure. Adds the headings that it has no use for to `ignored`. */
bool roster_header_find(const char *text, sheet *cells, roster_header *found, text_list *ignored,
                        errmsg *error);

/* NULL if there is no such column. */
const char *roster_header_cell(const roster_header *self, const text_list *row,
                               roster_column which);
