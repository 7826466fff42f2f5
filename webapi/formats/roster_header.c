#include "webapi/formats/roster_header.h"

#include <ctype.h>
#include <string.h>

#include "store/users.h"

enum { MAX_TITLE_ROWS = 20 };

/* In lower case, without spaces or punctuation. */
static const char *const headings[COLUMN_COUNT] = {
    [COLUMN_LOGIN] = "username user login loginid sisloginid netid account 用户名 账号",
    [COLUMN_NUMBER] = "studentid studentnumber studentno idnumber sisuserid 学号",
    [COLUMN_ID] = "id",
    [COLUMN_NAME] = "name",
    [COLUMN_FULL_NAME] = "fullname realname displayname studentname student 姓名",
    [COLUMN_EMAIL] = "email emailaddress mail 邮箱 电子邮件 电子邮箱 电子邮件地址",
    [COLUMN_FIRST_NAME] = "firstname givenname 名 名字",
    [COLUMN_LAST_NAME] = "lastname surname familyname 姓 姓氏",
    [COLUMN_TEAM] = "team teamname group 队伍 队名 团队 小组",
    [COLUMN_ROLE] = "role 角色",
    [COLUMN_SECTION] = "section class groups childcourseid 班级",
};

/* COLUMN_COUNT if it names none. */
static roster_column column_named(const char *heading)
{
    AUTO_FREE char *key = users_name_key(heading);
    size_t length = 0;
    for (const char *letter = key; *letter; letter++) {
        if (!isascii(*letter) || isalnum((unsigned char)*letter))
            key[length++] = *letter;
    }
    key[length] = '\0';
    roster_column found = 0;
    while (found < COLUMN_COUNT && !(length && text_among(key, headings[found])))
        found++;
    return found;
}

const char *roster_header_cell(const roster_header *self, const text_list *row, roster_column which)
{
    int place = self->places[which];
    if (place < 0)
        return NULL;
    return (size_t)place < row->count ? row->items[place] : "";
}

static bool has(const roster_header *self, roster_column which)
{
    return self->places[which] >= 0;
}

/* Returns how many columns it knows, or 0 if none can name a user. */
static int read_header(const sheet *cells, size_t row, roster_header *self)
{
    *self = (roster_header){.row = row};
    memset(self->places, -1, sizeof self->places);
    int known = 0;
    for (size_t i = 0; i < cells->rows[row].count; i++) {
        roster_column named = column_named(cells->rows[row].items[i]);
        if (named != COLUMN_COUNT && !has(self, named)) {
            self->places[named] = (int)i;
            known++;
        }
    }
    while (self->name_from <= COLUMN_EMAIL && !has(self, self->name_from))
        self->name_from++;
    return self->name_from <= COLUMN_EMAIL ? known : 0;
}

/* The header is the early row, and the separator the one, that give the most known columns. */
static bool find_best(const char *text, sheet *cells, roster_header *best, errmsg *error)
{
    bool parsed = FAIL(error, "no header row was found. One of the first rows must name the "
                              "columns, with 'name', 'username' or 'student id' among them");
    int most = 0;
    for (const char *separator = ",;\t"; *separator; separator++) {
        CLEANUP(sheet_free) sheet candidate = {0};
        errmsg why = {""};
        bool whole = sheet_parse(text, *separator, &candidate, &why), better = false;
        for (size_t row = 0; row < candidate.count && row < MAX_TITLE_ROWS; row++) {
            roster_header found;
            int known = read_header(&candidate, row, &found);
            if (known > most) {
                most = known;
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

/* Moodle exports the ID number whether or not a site has given everyone one. */
static bool lacks_numbers(const roster_header *self, const sheet *cells)
{
    const char *heading = roster_header_cell(self, &cells->rows[self->row], COLUMN_NUMBER);
    if (strcasecmp(heading, "ID number") != 0 || !has(self, COLUMN_FIRST_NAME) ||
        !has(self, COLUMN_EMAIL))
        return false;
    for (const text_list *row = cells->rows + self->row; row < cells->rows + cells->count; row++) {
        if (*roster_header_cell(self, row, COLUMN_EMAIL) &&
            !*roster_header_cell(self, row, COLUMN_NUMBER))
            return true;
    }
    return false;
}

static void choose_columns(roster_header *self, const sheet *cells)
{
    const char *login = roster_header_cell(self, &cells->rows[self->row], COLUMN_LOGIN);
    self->is_canvas = login && strcasecmp(login, "SIS Login ID") == 0;
    if (self->name_from == COLUMN_NUMBER && lacks_numbers(self, cells))
        self->name_from = COLUMN_EMAIL;
    bool name_is_full = !has(self, COLUMN_FULL_NAME) && self->name_from != COLUMN_NAME;
    self->full_name_from = name_is_full ? COLUMN_NAME : COLUMN_FULL_NAME;

    if (self->name_from != COLUMN_ID && !self->is_canvas)
        self->places[COLUMN_ID] = -1;
    if (self->name_from != COLUMN_NAME && !name_is_full)
        self->places[COLUMN_NAME] = -1;
    if (has(self, self->full_name_from))
        self->places[COLUMN_FIRST_NAME] = self->places[COLUMN_LAST_NAME] = -1;
}

bool roster_header_find(const char *text, sheet *cells, roster_header *found, text_list *ignored,
                        errmsg *error)
{
    if (!find_best(text, cells, found, error))
        return false;
    choose_columns(found, cells);
    const text_list *row = &cells->rows[found->row];
    for (size_t i = 0; i < row->count; i++) {
        roster_column named = column_named(row->items[i]);
        if (named == COLUMN_COUNT || !has(found, named)) {
            if (*row->items[i])
                text_list_add(ignored, "%s", row->items[i]);
        } else if (found->places[named] != (int)i) {
            return FAIL(error, "row %zu: the columns '%.60s' and '%.60s' mean the same; remove one",
                        found->row + 1, row->items[found->places[named]], row->items[i]);
        }
    }
    return true;
}
