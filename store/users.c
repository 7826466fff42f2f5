#include "store/users.h"

#include <fnmatch.h>
#include <sodium.h>
#include <string.h>
#include <unicase.h>
#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

#include "common/text.h"
#include "store/sql.h"

#define USER_RECORD                                                                                \
    "name, display_name, role, full_name, email, team, student_number, origin,"                    \
    " disabled AS 'disabled:bool', disqualified, created_at,"                                      \
    " (SELECT json_group_array(json_object('name', class, 'assistant',"                            \
    "  json(iif(assistant, 'true', 'false')))) FROM members WHERE user_id = users.id)"             \
    " AS 'classes:json'"

char *users_name_key(const char *name)
{
    size_t size;
    AUTO_FREE uint8_t *folded = memory_require(
        u8_casefold((const uint8_t *)name, strlen(name) + 1, NULL, UNINORM_NFKC, NULL, &size));
    buffer key = {0};
    buffer_append(&key, "", 0);
    ucs4_t character;
    for (const uint8_t *at = folded, *next; (next = u8_next(&character, at)); at = next) {
        bool needless_space = character == ' ' && (key.size == 0 || key.data[key.size - 1] == ' ');
        if (!needless_space && !uc_is_property_default_ignorable_code_point(character))
            buffer_append(&key, at, (size_t)(next - at));
    }
    if (key.size && key.data[key.size - 1] == ' ')
        key.data[--key.size] = '\0';
    return key.data;
}

bool users_check_name(const char *name, errmsg *error)
{
    size_t count = 0;
    ucs4_t character;
    for (const uint8_t *at = (const uint8_t *)name; (at = u8_next(&character, at));) {
        if (++count > USERS_MAX_NAME_CHARACTERS)
            return FAIL(error, "the name is over the limit of %d characters",
                        USERS_MAX_NAME_CHARACTERS);
        if (uc_is_cntrl(character) || uc_is_property_bidi_control(character))
            return FAIL(error, "the name has a control character, U+%04X", character);
        if (uc_is_property_white_space(character) && (count == 1 || *at == '\0'))
            return FAIL(error, "the name starts or ends with a space");
    }
    AUTO_FREE char *key = users_name_key(name);
    return *key || FAIL(error, "the name is empty");
}

bool users_check_line(const char *text, size_t max_characters, errmsg *error)
{
    size_t count = 0;
    ucs4_t character;
    for (const uint8_t *at = (const uint8_t *)text; (at = u8_next(&character, at));) {
        if (++count > max_characters)
            return FAIL(error, "over the limit of %zu characters", max_characters);
        if (uc_is_cntrl(character) || uc_is_property_bidi_control(character))
            return FAIL(error, "has a control character, U+%04X", character);
    }
    return true;
}

bool users_is_admin(const char *name)
{
    AUTO_FREE char *key = users_name_key(name);
    return text_equal(key, USERS_ADMIN);
}

static int64_t find_displayed(store *db, const char *key)
{
    return sql_run(db, "SELECT id FROM users WHERE display_key = ?", SQL_VALUES(SQL_TEXT(key)));
}

/* False if another user has it. */
static bool set_display_name(store *db, int64_t id, const char *name)
{
    AUTO_FREE char *key = users_name_key(name);
    int64_t holder = find_displayed(db, key);
    if (holder && holder != id)
        return false;
    sql_run(db, "UPDATE users SET display_name = ?, display_key = ? WHERE id = ?",
            SQL_VALUES(SQL_TEXT(name), SQL_TEXT(key), SQL_INT(id)));
    return true;
}

/* Random, since accounts are numbered in the order of their roster. */
static void set_anonymous_name(store *db, int64_t id)
{
    for (bool done = false; !done;) {
        AUTO_FREE char *name = text_format("user-%06x", randombytes_uniform(1 << 24));
        done = set_display_name(db, id, name);
    }
}

static void set_default_display_name(store *db, int64_t id, const char *name, bool from_roster)
{
    AUTO_FREE char *key = users_name_key(name);
    bool is_number_or_email =
        fnmatch("*[0-9][0-9][0-9][0-9][0-9]*", key, 0) == 0 || fnmatch("*?@?*", key, 0) == 0;
    if (from_roster || is_number_or_email || !set_display_name(db, id, name))
        set_anonymous_name(db, id);
}

bool users_add(store *db, const char *name, const char *origin, int64_t *id, errmsg *error)
{
    AUTO_FREE char *key = users_name_key(name);
    sql_begin(db);
    *id = sql_run(db,
                  "INSERT INTO users (name, name_key, origin, role, created_at)"
                  " VALUES (?, ?, ?, 'contestant', " SQL_NOW ")"
                  " ON CONFLICT (name_key) DO NOTHING RETURNING id",
                  SQL_VALUES(SQL_TEXT(name), SQL_TEXT(key), SQL_TEXT(origin)));
    if (*id)
        set_default_display_name(db, *id, name, text_equal(origin, USER_FROM_ROSTER));
    return sql_finish(db, error);
}

bool users_rename(store *db, int64_t id, const char *name, bool *taken, errmsg *error)
{
    AUTO_FREE char *key = users_name_key(name);
    sql_begin(db);
    bool shown =
        sql_run(db, "SELECT display_name = name FROM users WHERE id = ?", SQL_VALUES(SQL_INT(id)));
    *taken =
        !sql_run(db, "UPDATE OR IGNORE users SET name = ?, name_key = ? WHERE id = ? RETURNING 1",
                 SQL_VALUES(SQL_TEXT(name), SQL_TEXT(key), SQL_INT(id)));
    if (shown && !*taken)
        set_default_display_name(db, id, name, false);
    return sql_finish(db, error);
}

bool users_set_display_name(store *db, int64_t id, const char *name, bool *taken, errmsg *error)
{
    sql_begin(db);
    *taken = *name && !set_display_name(db, id, name);
    if (!*name)
        set_anonymous_name(db, id);
    return sql_finish(db, error);
}

bool users_find_displayed(store *db, const char *name, int64_t *id, errmsg *error)
{
    AUTO_FREE char *key =
        u8_check((const uint8_t *)name, strlen(name)) ? NULL : users_name_key(name);
    *id = find_displayed(db, key);
    return sql_finish(db, error);
}

bool users_find(store *db, const char *name, int64_t *id, errmsg *error)
{
    AUTO_FREE char *key =
        u8_check((const uint8_t *)name, strlen(name)) ? NULL : users_name_key(name);
    *id = sql_run(db, "SELECT id FROM users WHERE name_key = ?", SQL_VALUES(SQL_TEXT(key)));
    return sql_finish(db, error);
}

bool users_find_login(store *db, const char *login, int64_t *id, errmsg *error)
{
    AUTO_FREE char *key = users_name_key(login);
    *id = sql_run(db,
                  "SELECT id FROM users WHERE origin != '" USER_FROM_SELF
                  "' AND name_key != '" USERS_ADMIN "'"
                  " AND coalesce(login = ?1 COLLATE NOCASE, name_key = ?2)"
                  " ORDER BY login IS NULL, id DESC LIMIT 1",
                  SQL_VALUES(SQL_TEXT(login), SQL_TEXT(key)));
    return sql_finish(db, error);
}

bool users_find_person(store *db, const user_change *facts, int64_t *id, errmsg *error)
{
    *id = sql_run(db,
                  "SELECT id FROM users WHERE full_name = ?1 AND origin = '" USER_FROM_ROSTER "'"
                  " AND coalesce(student_number = ?2, login = ?3, email = ?4)",
                  SQL_VALUES(SQL_TEXT(facts->full_name), SQL_TEXT(facts->student_number),
                             SQL_TEXT(facts->login), SQL_TEXT(facts->email)));
    return sql_finish(db, error);
}

static void set_column(store *db, int64_t id, const char *column, const char *value)
{
    if (!value)
        return;
    AUTO_FREE char *text = text_format("UPDATE users SET %s = nullif(?, '') WHERE id = ?", column);
    sql_run(db, text, SQL_VALUES(SQL_TEXT(value), SQL_INT(id)));
}

bool users_change(store *db, int64_t id, const user_change *change, errmsg *error)
{
    sql_begin(db);
    set_column(db, id, "role", change->role);
    set_column(db, id, "full_name", change->full_name);
    set_column(db, id, "email", change->email);
    set_column(db, id, "login", change->login);
    set_column(db, id, "student_number", change->student_number);
    set_column(db, id, "canvas_id", change->canvas_id);
    set_column(db, id, "origin", change->origin);
    set_column(db, id, "disqualified", change->disqualified);
    if (change->disabled)
        set_column(db, id, "disabled", *change->disabled ? "1" : "0");
    if (change->team) {
        AUTO_FREE char *key = users_name_key(change->team);
        sql_run(db,
                "UPDATE users SET team_key = nullif(?1, ''), team = coalesce("
                "  (SELECT team FROM users WHERE team_key = ?1 AND id != ?3), nullif(?2, ''))"
                " WHERE id = ?3",
                SQL_VALUES(SQL_TEXT(key), SQL_TEXT(change->team), SQL_INT(id)));
    }
    return sql_finish(db, error);
}

bool users_describe(store *db, int64_t id, cJSON **record, errmsg *error)
{
    *record =
        sql_find(db, "SELECT " USER_RECORD " FROM users WHERE id = ?", SQL_VALUES(SQL_INT(id)));
    return sql_finish(db, error);
}

bool users_list(store *db, const char *search, const char *team, store_page *page, errmsg *error)
{
    AUTO_FREE char *team_key = team ? users_name_key(team) : NULL;
    return sql_list(db,
                    "SELECT id, " USER_RECORD " FROM users WHERE id > ?1"
                    " AND (?2 IS NULL OR instr(lower(name), lower(?2))"
                    "   OR instr(lower(full_name), lower(?2)) OR instr(lower(email), lower(?2))"
                    "   OR instr(lower(display_name), lower(?2)) OR instr(student_number, ?2))"
                    " AND (?3 IS NULL OR team_key = ?3) ORDER BY id",
                    SQL_VALUES(SQL_INT(page->cursor), SQL_TEXT(search), SQL_TEXT(team_key)), page,
                    error);
}

bool users_list_teams(store *db, store_page *page, errmsg *error)
{
    return sql_list(db,
                    "SELECT min(id), team AS name, json_group_array(name) AS 'members:json'"
                    " FROM users WHERE team_key IS NOT NULL"
                    " GROUP BY team_key HAVING min(id) > ? ORDER BY 1",
                    SQL_VALUES(SQL_INT(page->cursor)), page, error);
}
