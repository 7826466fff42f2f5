#include "webapi/formats/roster.h"

#include <assert.h>
#include <ctype.h>
#include <fnmatch.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

#include "webapi/formats/roster_header.h"

enum { MAX_LISTED_MISTAKES = 10 };

/* What the users above a row have in common, which a footer below them does not. */
typedef struct {
    size_t count;
    bool any_space, any_digit, any_without_digit, any_non_ascii, any_bare, any_after_blank;
} name_pattern;

typedef struct {
    roster *into;
    roster_header head;
    name_pattern above;
} roster_reader;

static const char *cell_of(const roster_reader *self, const text_list *row, roster_column which)
{
    return roster_header_cell(&self->head, row, which);
}

static const char *unless_empty(const char *text)
{
    return text && *text ? text : NULL;
}

/* Takes over the text. */
static const char *keep(roster *self, char *text)
{
    text_list_add(&self->made, "%s", text);
    free(text);
    return self->made.items[self->made.count - 1];
}

/* Rows that are no user */

/* Whether the row says nothing about a user but this one column. */
static bool has_only(const roster_reader *self, const text_list *row, roster_column only)
{
    for (roster_column each = 0; each < COLUMN_COUNT; each++) {
        if (each != only && unless_empty(cell_of(self, row, each)))
            return false;
    }
    return true;
}

/* Canvas describes the assignments in up to two rows below the header. */
static bool is_canvas_heading(const roster_reader *self, const text_list *row)
{
    if (!self->head.is_canvas || unless_empty(cell_of(self, row, COLUMN_LOGIN)))
        return false;
    for (size_t i = 0; i < row->count; i++) {
        if (text_starts_with(row->items[i], "Points Possible"))
            return true;
    }
    return has_only(self, row, COLUMN_COUNT);
}

/* The account with which a teacher sees the course as a student would. */
static bool is_test_student(const roster_reader *self, const text_list *row)
{
    const char *login = cell_of(self, row, COLUMN_LOGIN);
    if (!self->head.is_canvas)
        return login && text_ends_with(login, "_previewuser");
    bool is_random = strlen(login) == 40 && !login[strspn(login, "0123456789abcdef")];
    return !unless_empty(cell_of(self, row, COLUMN_NUMBER)) &&
           (is_random || text_equal(row->items[0], "Student, Test") ||
            text_equal(row->items[0], "Test Student"));
}

static name_pattern pattern_of(const roster_reader *self, const text_list *row, const char *name)
{
    bool has_digit = strpbrk(name, "0123456789");
    return (name_pattern){
        .count = 1,
        .any_space = strchr(name, ' '),
        .any_digit = has_digit,
        .any_without_digit = !has_digit,
        .any_non_ascii = u8_mbsnlen((const uint8_t *)name, strlen(name)) != strlen(name),
        .any_bare = has_only(self, row, self->head.name_from),
        .any_after_blank = self->above.count && row[-1].count == 0,
    };
}

static void add_to_pattern(name_pattern *all, name_pattern one)
{
    all->count++;
    all->any_space |= one.any_space;
    all->any_digit |= one.any_digit;
    all->any_without_digit |= one.any_without_digit;
    all->any_non_ascii |= one.any_non_ascii;
    all->any_bare |= one.any_bare;
    all->any_after_blank |= one.any_after_blank;
}

/* The label of a sum need not stand in the column that names users, which may then hold a sum. */
static const char *find_sum_label(const roster_reader *self, const text_list *row)
{
    const char *cells[] = {row->items[0], cell_of(self, row, self->head.full_name_from),
                           cell_of(self, row, COLUMN_FIRST_NAME),
                           cell_of(self, row, COLUMN_LAST_NAME)};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        AUTO_FREE char *key = users_name_key(cells[i] ?: "");
        key[strcspn(key, ":")] = '\0';
        if (*key && (text_among(key, "total totals subtotal average 合计 总计 小计") ||
                     text_equal(key, "grand total")))
            return cells[i];
    }
    return NULL;
}

static bool reads_as_footer(const char *name)
{
    static const char words[] = "total totals subtotal sum count average generated exported "
                                "printed 合计 总计 小计 总人数 人数 备注";
    AUTO_FREE char *key = users_name_key(name);
    bool has_letter = false;
    ucs4_t character;
    for (const uint8_t *at = (const uint8_t *)name; (at = u8_next(&character, at));)
        has_letter |= uc_is_alnum(character);
    if (!has_letter || *key == '#' || strchr(key, ':') || fnmatch("*page [0-9]*", key, 0) == 0 ||
        fnmatch("共*[0-9]*", key, 0) == 0 || fnmatch("*[0-9] students*", key, 0) == 0)
        return true;
    key[strcspn(key, " ")] = '\0';
    return text_among(key, words);
}

/* Any two of three signs mark a row that has nothing but a name: the users above have more, it is
 * spelt unlike them, or it stands apart. Among logins and numbers, a space is enough. */
static bool stands_out(const roster_reader *self, name_pattern row)
{
    const name_pattern *above = &self->above;
    if (!above->count)
        return false;
    bool new_space = row.any_space && !above->any_space;
    bool spelt_unlike = new_space || (row.any_without_digit && !above->any_without_digit) ||
                        (row.any_non_ascii && !above->any_non_ascii) ||
                        (row.any_digit && row.any_space && !above->any_digit);
    bool apart = row.any_after_blank && !above->any_after_blank && above->count > 1;
    bool is_personal =
        self->head.name_from == COLUMN_NAME || self->head.name_from == COLUMN_FULL_NAME;
    return (new_space && !is_personal) ||
           (row.any_bare && !above->any_bare + spelt_unlike + apart >= 2);
}

/* Cells */

/* Undoes what a spreadsheet does to a student number that it took for a quantity, if it can. */
static bool read_identifier(roster_reader *self, const text_list *row, roster_column which,
                            const char **value, errmsg *error)
{
    const char *cell = *value = cell_of(self, row, which);
    if (!cell)
        return true;
    /* A Chinese keyboard gives full-width digits. */
    AUTO_FREE char *narrow = users_name_key(cell);
    if (*narrow && !narrow[strspn(narrow, "0123456789")] && !text_equal(narrow, cell))
        cell = *value = keep(self->into, TAKE(narrow));
    size_t digits = strspn(cell, "0123456789");
    if (!digits)
        return true;
    const char *rest = cell + digits;
    size_t tail = strspn(rest, "0123456789., '\u00a0\u202f");
    if (toupper((unsigned char)rest[tail]) == 'E' && rest[tail + 1] == '+')
        return FAIL(error, "'%.70s' has lost digits; format the column as text", cell);
    if (!*rest || rest[tail])
        return true;
    size_t zeros = strspn(rest + 1, "0");
    if (!strchr(".,", *rest) || zeros < 1 || zeros > 2 || rest[zeros + 1])
        return FAIL(error, "'%.70s' is written as a quantity; format the column as text", cell);
    *value = keep(self->into, text_format("%.*s", (int)digits, cell));
    return true;
}

static const char *read_full_name(roster_reader *self, const text_list *row)
{
    const char *first = cell_of(self, row, COLUMN_FIRST_NAME);
    const char *last = cell_of(self, row, COLUMN_LAST_NAME);
    if (!first && !last)
        return cell_of(self, row, self->head.full_name_from);
    if (!unless_empty(first) || !unless_empty(last))
        return unless_empty(first) ?: last ?: "";
    ucs4_t initial;
    u8_next(&initial, (const uint8_t *)last);
    /* As Canvas writes it, so that one class's rosters from either agree. */
    return keep(self->into,
                text_format(uc_is_property_ideographic(initial) ? "%s%s" : "%s, %s", last, first));
}

static bool read_role(const char *cell, const char **role, errmsg *error)
{
    AUTO_FREE char *key = users_name_key(cell ? cell : "");
    if (!*key)
        return true;
    if (text_among(key, "contestant student 学生 选手"))
        *role = "contestant";
    else if (text_among(key, "organiser organizer 组织者"))
        *role = "organiser";
    return *role || FAIL(error, "the role '%.40s' is neither contestant nor organiser", cell);
}

static bool check_text(const char *what, const char *text, errmsg *error)
{
    if (text && (strstr(text, "\uFFFD") || strstr(text, "??")))
        return FAIL(error, "the %s '%.70s' has lost letters; export it again, as 'CSV UTF-8'", what,
                    text);
    return !text || users_check_line(text, USERS_MAX_DETAIL_CHARACTERS, error) ||
           FAIL(error, "the %s: %s", what, error->text);
}

static bool read_name(roster_reader *self, const text_list *row, const char **name, errmsg *error)
{
    const text_list *top = &self->into->cells.rows[self->head.row];
    if (row->count > top->count)
        return FAIL(error, "it has more cells than the header");
    if (!read_identifier(self, row, self->head.name_from, name, error))
        return false;
    assert(*name); /* a header always has that column */
    if (text_equal(*name, cell_of(self, top, self->head.name_from)))
        return FAIL(error, "it repeats the header");
    if (!users_check_name(*name, error) || !check_text("name", *name, error))
        return false;
    if (users_is_admin(*name))
        return FAIL(error, "the name '%s' is the first organiser's", *name);
    name_pattern pattern = pattern_of(self, row, *name);
    const char *label = find_sum_label(self, row);
    if (label || reads_as_footer(*name) || stands_out(self, pattern))
        return FAIL(error, "'%.200s' does not look like a user; remove the row", label ?: *name);
    add_to_pattern(&self->above, pattern);
    return true;
}

static bool read_entry(roster_reader *self, const text_list *row, roster_entry *entry,
                       errmsg *error)
{
    user_change *details = &entry->details;
    const char *number, *id;
    if (!read_name(self, row, &entry->name, error) ||
        !read_identifier(self, row, COLUMN_NUMBER, &number, error) ||
        !read_identifier(self, row, COLUMN_ID, &id, error))
        return false;
    details->login = self->head.name_from == COLUMN_LOGIN ? entry->name : NULL;
    details->student_number = unless_empty(number ?: self->head.is_canvas ? NULL : id);
    details->canvas_id = unless_empty(self->head.is_canvas ? id : NULL);
    details->full_name = read_full_name(self, row);
    details->email = cell_of(self, row, COLUMN_EMAIL);
    details->team = cell_of(self, row, COLUMN_TEAM);
    entry->section = cell_of(self, row, COLUMN_SECTION);
    if (unless_empty(details->team) && !users_check_name(details->team, error))
        return FAIL(error, "the team: %s", error->text);
    return check_text("full name", details->full_name, error) &&
           check_text("email", details->email, error) &&
           check_text("student number", details->student_number, error) &&
           check_text("ID", details->canvas_id, error) &&
           check_text("section", entry->section, error) &&
           read_role(cell_of(self, row, COLUMN_ROLE), &details->role, error);
}

/* The whole */

typedef struct {
    char *key;
    size_t row;
} named_row;

static int by_key(const void *first, const void *second)
{
    const named_row *a = first, *b = second;
    int order = strcmp(a->key, b->key);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

static void find_repeats(const roster *self, text_list *mistakes)
{
    AUTO_FREE named_row *names = memory_alloc(self->count + 1, sizeof *names);
    for (size_t i = 0; i < self->count; i++)
        names[i] = (named_row){users_name_key(self->entries[i].name), self->entries[i].row};
    qsort(names, self->count, sizeof *names, by_key);
    for (size_t i = 1; i < self->count; i++) {
        if (text_equal(names[i].key, names[i - 1].key))
            text_list_add(mistakes, "row %zu: the same name as row %zu", names[i].row,
                          names[i - 1].row);
    }
    for (size_t i = 0; i < self->count; i++)
        free(names[i].key);
}

bool roster_list_mistakes(const text_list *mistakes, errmsg *error)
{
    CLEANUP(buffer_free) buffer text = {0};
    size_t listed = 0;
    for (; listed < mistakes->count && listed < MAX_LISTED_MISTAKES; listed++) {
        if (text.size + strlen(mistakes->items[listed]) > sizeof error->text - 400)
            break;
        buffer_printf(&text, "%s%s", listed ? "; " : "", mistakes->items[listed]);
    }
    if (listed < mistakes->count)
        buffer_printf(&text, "; and %zu more", mistakes->count - listed);
    return FAIL(error, "%s", buffer_text(&text));
}

bool roster_read(const buffer *bytes, const char *encoding, roster *self, errmsg *error)
{
    AUTO_FREE char *text = sheet_decode(bytes, encoding, error);
    roster_reader reader = {.into = self};
    if (!text ||
        !roster_header_find(text, &self->cells, &reader.head, &self->ignored_columns, error))
        return false;
    size_t top = reader.head.row;
    self->name_column = cell_of(&reader, &self->cells.rows[top], reader.head.name_from);

    CLEANUP(text_list_free) text_list mistakes = {0};
    self->entries = memory_alloc(self->cells.count, sizeof *self->entries);
    for (size_t i = top + 1; i < self->cells.count; i++) {
        const text_list *row = &self->cells.rows[i];
        roster_entry entry = {.row = i + 1};
        if (row->count == 0 || is_canvas_heading(&reader, row))
            continue;
        if (is_test_student(&reader, row))
            self->test_students++;
        else if (read_entry(&reader, row, &entry, error))
            self->entries[self->count++] = entry;
        else
            text_list_add(&mistakes, "row %zu: %s", entry.row, error->text);
    }
    find_repeats(self, &mistakes);
    if (mistakes.count)
        return roster_list_mistakes(&mistakes, error);
    return self->count || FAIL(error, "there is no user below the header in row %zu", top + 1);
}

void roster_free(roster *self)
{
    sheet_free(&self->cells);
    free(self->entries);
    text_list_free(&self->made);
    text_list_free(&self->ignored_columns);
    *self = (roster){0};
}

void roster_write_tokens(const cJSON *summary, buffer *file)
{
    static const char *const lists[] = {"created", "reissued"};
    static const char *const fields[] = {"name", "token", "full_name", "email"};
    sheet_begin_for_excel(file);
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        sheet_add_text(file, fields[i]);
    sheet_end_row(file);
    for (size_t k = 0; k < COUNT_OF(lists); k++) {
        const cJSON *list = json_get(summary, lists[k]), *credential;
        cJSON_ArrayForEach (credential, list) {
            for (size_t i = 0; i < COUNT_OF(fields); i++)
                sheet_add_text(file, json_get_text(credential, fields[i]));
            sheet_end_row(file);
        }
    }
}
