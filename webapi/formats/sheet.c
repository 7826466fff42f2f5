#include "webapi/formats/sheet.h"

#include <csv.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <uniconv.h>
#include <unictype.h>
#include <unistr.h>

#include "common/memory.h"

enum { MAX_ROWS = 50000, MAX_COLUMNS = 256 };

/* A spreadsheet takes a cell that starts with one of these for a formula. */
#define FORMULA_STARTS "=+-@\t\r"

char *sheet_decode(const buffer *bytes, const char *encoding, errmsg *error)
{
    if (text_starts_with(buffer_text(bytes), "PK\x03\x04")) {
        errmsg_set(error, "this is a workbook; save it as CSV");
        return NULL;
    }
    size_t size = 0;
    AUTO_FREE uint8_t *text = u8_conv_from_encoding(encoding, iconveh_error, buffer_text(bytes),
                                                    bytes->size, NULL, NULL, &size);
    AUTO_FREE char *whole = NULL;
    if (!text && errno != EILSEQ)
        errmsg_set(error, "unknown encoding '%.40s'; try UTF-8, GBK or UTF-16", encoding);
    else if (!text || memchr(text, '\0', size))
        errmsg_set(error,
                   "the file is not in %.40s; name its encoding: GBK for a Chinese Excel's CSV, or "
                   "UTF-16 for its Unicode text",
                   encoding);
    else
        whole = text_format("%.*s", (int)size, text);
    return whole ? text_copy(text_without_bom(whole)) : NULL;
}

typedef struct {
    sheet *into;
    text_list row;
    size_t empty_cells; /* not yet added, in case nothing follows them */
    int last_ending;
    bool too_large;
} sheet_reader;

static bool is_blank(ucs4_t character)
{
    return uc_is_property_white_space(character) || character == 0x200B || character == 0xFEFF;
}

static void on_cell(void *bytes, size_t size, void *context)
{
    sheet_reader *self = context;
    const uint8_t *start = bytes, *end = size ? start + size : start, *next;
    ucs4_t character;
    while (start < end && (next = u8_next(&character, start)) && is_blank(character))
        start = next;
    while (start < end && (next = u8_prev(&character, end, start)) && is_blank(character))
        end = next;
    /* The mark that sheet_add_text() puts before a formula. */
    if (end - start > 1 && start[0] == '\'' && strchr(FORMULA_STARTS, start[1]))
        start++;

    self->last_ending = 0;
    if (start == end) {
        self->empty_cells++;
    } else if (self->row.count + self->empty_cells >= MAX_COLUMNS) {
        self->too_large = true;
    } else {
        for (; self->empty_cells; self->empty_cells--)
            text_list_add(&self->row, "%s", "");
        text_list_add(&self->row, "%.*s", (int)(end - start), start);
    }
}

static void on_row(int ending, void *context)
{
    sheet_reader *self = context;
    sheet *into = self->into;
    bool ends_same_row = ending == '\n' && self->last_ending == '\r';
    self->last_ending = ending;
    self->empty_cells = 0;
    if (ends_same_row)
        return;
    if (into->count == MAX_ROWS || self->too_large) {
        self->too_large |= self->row.count > 0;
        return text_list_free(&self->row);
    }
    if (into->count == into->capacity) {
        into->capacity = 2 * into->capacity + 64;
        into->rows = memory_resize(into->rows, into->capacity, sizeof *into->rows);
    }
    into->rows[into->count++] = self->row;
    self->row = (text_list){0};
}

bool sheet_parse(const char *text, char separator, sheet *self, errmsg *error)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL | CSV_APPEND_NULL);
    csv_set_delim(&parser, (unsigned char)separator);
    sheet_reader reader = {.into = self};
    size_t size = strlen(text);
    bool parsed = csv_parse(&parser, text, size, on_cell, on_row, &reader) == size &&
                  csv_fini(&parser, on_cell, on_row, &reader) == 0;
    csv_free(&parser);
    text_list_free(&reader.row);
    if (reader.too_large)
        return FAIL(error, "the file has more than %d rows or %d columns", MAX_ROWS, MAX_COLUMNS);
    return parsed || FAIL(error, "row %zu: a quotation mark is out of place or is never closed",
                          self->count + 1);
}

void sheet_free(sheet *self)
{
    for (size_t i = 0; i < self->count; i++)
        text_list_free(&self->rows[i]);
    free(self->rows);
    *self = (sheet){0};
}

static void begin_cell(buffer *file)
{
    /* Without the byte-order mark, Excel reads the file in the computer's own code page. */
    if (!file->size)
        buffer_printf(file, "\xEF\xBB\xBF");
    else if (file->data[file->size - 1] != '\n')
        buffer_printf(file, ",");
}

void sheet_add_text(buffer *file, const char *text)
{
    begin_cell(file);
    text = text ? text : "";
    char first = text[strspn(text, " ")];
    AUTO_FREE char *safe =
        text_format("%s%s", first && strchr(FORMULA_STARTS, first) ? "'" : "", text);
    size_t size = csv_write(NULL, 0, safe, strlen(safe));
    AUTO_FREE char *quoted = memory_alloc(size, 1);
    buffer_append(file, quoted, csv_write(quoted, size, safe, strlen(safe)));
}

void sheet_add_number(buffer *file, double number)
{
    begin_cell(file);
    if (isfinite(number))
        buffer_printf(file, "%.15g", number);
}

void sheet_end_row(buffer *file)
{
    buffer_printf(file, "\r\n");
}
