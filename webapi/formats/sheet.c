#include "webapi/formats/sheet.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>
#include <uniconv.h>
#include <unictype.h>
#include <unistr.h>

#include "common/memory.h"

enum { MAX_ROWS = 50000, MAX_COLUMNS = 2048 };

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* A spreadsheet takes a cell that starts so for a formula. */
static bool starts_formula(const char *text)
{
    static const char *const signs[] = {"=", "+", "-", "@", "\t", "\r", "＝", "＋", "－", "＠"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (text_starts_with(text + strspn(text, " \""), signs[i]))
            return true;
    }
    return false;
}

/* One that expects another separator than ours ignores our quotes, and starts a cell there. */
static bool may_start_cell(const char *text, const char *at)
{
    return at == text || strchr(";\t\r\n", at[-1]);
}

char *sheet_decode(const buffer *bytes, const char *encoding, errmsg *error)
{
    const char *raw = buffer_text(bytes);
    if (text_starts_with(raw, "PK\x03\x04") || text_starts_with(raw, "\xD0\xCF\x11\xE0")) {
        errmsg_set(error, "this is a workbook; save it as CSV");
        return NULL;
    }
    size_t size = 0;
    AUTO_FREE uint8_t *text =
        u8_conv_from_encoding(encoding, iconveh_error, raw, bytes->size, NULL, NULL, &size);
    bool known = text || errno == EILSEQ, decoded = text && !memchr(text, '\0', size);
    bool is_utf8 = strlen(raw) == bytes->size && !u8_check((const uint8_t *)raw, bytes->size);
    if (!known) {
        errmsg_set(error, "unknown encoding '%.40s'; try UTF-8, GBK, CP1252 or UTF-16", encoding);
    } else if (is_utf8 && (!decoded || size != bytes->size || memcmp(text, raw, size) != 0)) {
        errmsg_set(error, "the file is in UTF-8, not %.40s; leave the encoding out", encoding);
    } else if (!decoded) {
        errmsg_set(error,
                   "the file is not in %.40s; save it as 'CSV UTF-8', or name its encoding: CP1252 "
                   "for a Western Excel's CSV, GBK for a Chinese Excel's, or UTF-16 for Unicode "
                   "text and Blackboard's .xls",
                   encoding);
    } else {
        AUTO_FREE char *whole = text_format("%.*s", (int)size, text);
        return text_copy(text_without_bom(whole));
    }
    return NULL;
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

/* Those of sheet_add_text(). */
static void remove_formula_marks(char *cell)
{
    char *kept = cell;
    for (const char *at = cell; *at; at++) {
        if (*at != '\'' || !may_start_cell(cell, kept) || !starts_formula(at + 1))
            *kept++ = *at;
    }
    *kept = '\0';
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
    /* ="007" and '007 are how exports keep a spreadsheet from reading a number. */
    if (end - start >= 3 && start[0] == '=' && start[1] == '"' && end[-1] == '"')
        start += 2, end--;
    else if (end - start > 1 && start[0] == '\'' && isdigit(start[1]))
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
        remove_formula_marks(self->row.items[self->row.count - 1]);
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

/* Exports also write ="007" with no quotes around it, which is not CSV. */
static char *without_bare_formulas(const char *text, char separator)
{
    char *plain = text_copy(text);
    for (char *at = plain; (at = strstr(at, "=\"")); at++) {
        if ((at == plain || at[-1] == separator || strchr("\r\n", at[-1])) &&
            isalnum((unsigned char)at[2]))
            *at = ' ';
    }
    return plain;
}

bool sheet_parse(const char *saved, char separator, sheet *self, errmsg *error)
{
    AUTO_FREE char *text = without_bare_formulas(saved, separator);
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

void sheet_begin_for_excel(buffer *file)
{
    buffer_printf(file, BYTE_ORDER_MARK);
}

static void begin_cell(buffer *file)
{
    if (file->size && file->data[file->size - 1] != '\n' &&
        !text_equal(file->data, BYTE_ORDER_MARK))
        buffer_printf(file, ",");
}

void sheet_add_text(buffer *file, const char *text)
{
    begin_cell(file);
    CLEANUP(buffer_free) buffer safe = {0};
    for (const char *at = text; at && *at; at++) {
        if (may_start_cell(text, at) && starts_formula(at))
            buffer_append(&safe, "'", 1);
        buffer_append(&safe, at, 1);
    }
    size_t size = csv_write(NULL, 0, buffer_text(&safe), safe.size);
    AUTO_FREE char *quoted = memory_alloc(size, 1);
    buffer_append(file, quoted, csv_write(quoted, size, buffer_text(&safe), safe.size));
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
