/* CSV, as spreadsheets save and open it. */
#pragma once

#include "common/text.h"

/* Starts as {0}. Row i is the one that a spreadsheet numbers i + 1, so blank ones are kept. */
typedef struct {
    text_list *rows;
    size_t count, capacity;
} sheet;

/* The bytes as UTF-8 without a byte-order mark, or NULL. The caller frees it. */
char *sheet_decode(const buffer *bytes, const char *encoding, errmsg *error);

/* Cells lose the spaces around them, and rows their empty cells at the end. After a failure the
 * sheet has the rows before it. */
bool sheet_parse(const char *saved, char separator, sheet *self, errmsg *error);
void sheet_free(sheet *self);

/* Starts a file with the byte-order mark, without which Excel reads it in the computer's code page.
 */
void sheet_begin_for_excel(buffer *file);

/* Each adds a cell to a file that is being written. Text stays text in a spreadsheet, whatever it
 * starts with and whichever separator that expects. NULL and NaN give an empty cell. */
void sheet_add_text(buffer *file, const char *text);
void sheet_add_number(buffer *file, double number);
void sheet_end_row(buffer *file);
