#include "webapi/formats/roster.h"

#include <ctype.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

enum { MAX_TITLE_ROWS = 20, MAX_LISTED_MISTAKES = 10 };

/* A user's name comes from the first of the first four that the file has. */
typedef enum { LOGIN, NUMBER, NAME, FULL_NAME, EMAIL, TEAM, ROLE, COLUMN_COUNT } column;

/* In lower case, without spaces or punctuation. */
static const char *const headings[COLUMN_COUNT] = {
    [LOGIN] = "username user login account 用户名 账号",
    [NUMBER] = "id studentid studentnumber studentno idnumber 学号",
    [NAME] = "name",
    [FULL_NAME] = "fullname realname displayname studentname 姓名",
    [EMAIL] = "email emailaddress mail 邮箱 电子邮件 电子邮箱",
    [TEAM] = "team teamname group 队伍 队名 团队 小组",
    [ROLE] = "role 角色",
};

typedef struct {
    size_t row;
    int places[COLUMN_COUNT]; /* -1 where there is no such column */
    int known;                /* 0 if there is no header */
    column name_from;
} header;

/* COLUMN_COUNT if it names none. */
static column column_named(const char *heading)
{
    AUTO_FREE char *key = users_name_key(heading);
    size_t length = 0;
    for (const char *letter = key; *letter; letter++) {
        if (!isascii(*letter) || isalnum((unsigned char)*letter))
            key[length++] = *letter;
    }
    key[length] = '\0';
    column found = 0;
    while (found < COLUMN_COUNT && !(length && text_among(key, headings[found])))
        found++;
    return found;
}

static header read_header(const sheet *cells, size_t row)
{
    header found = {.row = row};
    memset(found.places, -1, sizeof found.places);
    for (size_t i = 0; i < cells->rows[row].count; i++) {
        column named = column_named(cells->rows[row].items[i]);
        if (named != COLUMN_COUNT && found.places[named] < 0) {
            found.places[named] = (int)i;
            found.known++;
        }
    }
    while (found.name_from <= FULL_NAME && found.places[found.name_from] < 0)
        found.name_from++;
    return found.name_from <= FULL_NAME ? found : (header){0};
}

/* The header is the early row, and the separator the one, that give the most known columns. */
static bool find_header(const char *text, sheet *cells, header *best, errmsg *error)
{
    bool parsed = FAIL(error, "no header row was found. One of the first rows must name the "
                              "columns, with 'name', 'username' or 'student id' among them");
    for (const char *separator = ",;\t"; *separator; separator++) {
        CLEANUP(sheet_free) sheet candidate = {0};
        errmsg why = {""};
        bool whole = sheet_parse(text, *separator, &candidate, &why), better = false;
        for (size_t row = 0; row < candidate.count && row < MAX_TITLE_ROWS; row++) {
            header found = read_header(&candidate, row);
            if (found.known > best->known) {
                *best = found;
                better = true;
            }
        }
        if (!better)
            continue;
        sheet_free(cells);
        *cells = candidate;
        candidate = (sheet){0};
        parsed = whole;
        *error = why;
    }
    return parsed;
}

static column full_name_from(const header *head)
{
    return head->places[FULL_NAME] < 0 && head->name_from != NAME ? NAME : FULL_NAME;
}

static bool check_header(roster *self, const header *head, errmsg *error)
{
    const text_list *row = &self->cells.rows[head->row];
    for (size_t i = 0; i < row->count; i++) {
        column named = column_named(row->items[i]);
        if (named != COLUMN_COUNT && head->places[named] != (int)i)
            return FAIL(error, "row %zu: the columns '%.60s' and '%.60s' mean the same; remove one",
                        head->row + 1, row->items[head->places[named]], row->items[i]);
        bool used = named != COLUMN_COUNT &&
                    (named >= EMAIL || named == head->name_from || named == full_name_from(head));
        if (!used && *row->items[i])
            text_list_add(&self->ignored_columns, "%s", row->items[i]);
    }
    return true;
}

/* NULL if there is no such column. */
static const char *cell_of(const text_list *row, const header *head, column which)
{
    int place = head->places[which];
    if (place < 0)
        return NULL;
    return (size_t)place < row->count ? row->items[place] : "";
}

/* As Excel writes a long student number that it took for a quantity: 2.02301E+11. */
static bool has_lost_digits(const char *name)
{
    size_t digits = strspn(name, "0123456789.,");
    return digits && toupper((unsigned char)name[digits]) == 'E' && name[digits + 1] == '+';
}

/* A rule or a sum below the table would otherwise get an account. */
static bool is_footer(const char *name)
{
    AUTO_FREE char *key = users_name_key(name);
    key[strcspn(key, ":")] = '\0';
    bool has_letter = false;
    ucs4_t character;
    for (const uint8_t *at = (const uint8_t *)name; (at = u8_next(&character, at));)
        has_letter |= uc_is_alnum(character);
    return !has_letter || text_among(key, "total totals 合计 总计");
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
    return !text || users_check_line(text, USERS_MAX_DETAIL_CHARACTERS, error) ||
           FAIL(error, "the %s: %s", what, error->text);
}

static bool read_entry(const roster *self, const header *head, roster_entry *entry, errmsg *error)
{
    const text_list *row = &self->cells.rows[entry->row - 1], *top = &self->cells.rows[head->row];
    user_change *details = &entry->details;
    entry->name = cell_of(row, head, head->name_from);
    details->full_name = cell_of(row, head, full_name_from(head));
    details->email = cell_of(row, head, EMAIL);
    details->team = cell_of(row, head, TEAM);
    if (row->count > top->count)
        return FAIL(error, "it has more cells than the header");
    if (text_equal(entry->name, cell_of(top, head, head->name_from)))
        return FAIL(error, "it repeats the header");
    if (!users_check_name(entry->name, error))
        return false;
    if (users_is_admin(entry->name))
        return FAIL(error, "the name '%s' is the first organiser's", entry->name);
    if (is_footer(entry->name))
        return FAIL(error, "'%s' does not look like a user; remove the row", entry->name);
    if (has_lost_digits(entry->name))
        return FAIL(error, "'%s' has lost digits; format the column as text", entry->name);
    if (details->team && *details->team && !users_check_name(details->team, error))
        return FAIL(error, "the team: %s", error->text);
    return check_text("full name", details->full_name, error) &&
           check_text("email", details->email, error) &&
           read_role(cell_of(row, head, ROLE), &details->role, error);
}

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

static bool refuse(const text_list *mistakes, errmsg *error)
{
    CLEANUP(buffer_free) buffer text = {0};
    size_t listed = 0;
    for (; listed < mistakes->count && listed < MAX_LISTED_MISTAKES; listed++) {
        if (text.size + strlen(mistakes->items[listed]) > sizeof error->text - 100)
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
    header head = {0};
    if (!text || !find_header(text, &self->cells, &head, error) ||
        !check_header(self, &head, error))
        return false;

    CLEANUP(text_list_free) text_list mistakes = {0};
    self->entries = memory_alloc(self->cells.count, sizeof *self->entries);
    for (size_t row = head.row + 1; row < self->cells.count; row++) {
        roster_entry entry = {.row = row + 1};
        if (self->cells.rows[row].count == 0)
            continue;
        if (read_entry(self, &head, &entry, error))
            self->entries[self->count++] = entry;
        else
            text_list_add(&mistakes, "row %zu: %s", entry.row, error->text);
    }
    find_repeats(self, &mistakes);
    if (mistakes.count)
        return refuse(&mistakes, error);
    return self->count || FAIL(error, "there is no user below the header in row %zu", head.row + 1);
}

void roster_free(roster *self)
{
    sheet_free(&self->cells);
    free(self->entries);
    text_list_free(&self->ignored_columns);
    *self = (roster){0};
}
