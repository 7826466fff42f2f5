#include "store/tokens.h"

#include <sodium.h>
#include <string.h>

#include "common/file.h"
#include "common/log.h"
#include "store/sql.h"
#include "store/users.h"

#define TOKEN_PREFIX "kj_"

/* A token has 256 random bits, so a fast hash with no salt cannot be searched. */
typedef struct {
    unsigned char bytes[crypto_hash_sha256_BYTES];
} token_hash;

static token_hash hash_token(const char *token)
{
    token_hash hash;
    crypto_hash_sha256(hash.bytes, (const unsigned char *)token, strlen(token));
    return hash;
}

static int64_t insert_token(store *db, int64_t user_id, const char *token, const char *label)
{
    token_hash hash = hash_token(token);
    return sql_run(
        db,
        "INSERT OR REPLACE INTO tokens (hash, user_id, label, created_at)"
        " VALUES (?, ?, ?, " SQL_NOW ") RETURNING id",
        SQL_VALUES(SQL_BLOB(hash.bytes, sizeof hash.bytes), SQL_INT(user_id), SQL_TEXT(label)));
}

bool tokens_issue(store *db, int64_t user_id, const char *label, bool alone, user_token *token,
                  errmsg *error)
{
    unsigned char secret[32];
    randombytes_buf(secret, sizeof secret);
    *token = (user_token){.text = TOKEN_PREFIX};
    size_t start = strlen(TOKEN_PREFIX);
    sodium_bin2hex(token->text + start, sizeof token->text - start, secret, sizeof secret);

    sql_begin(db);
    if (alone)
        sql_run(db, "DELETE FROM tokens WHERE user_id = ?", SQL_VALUES(SQL_INT(user_id)));
    if (sql_run(db, "SELECT count(*) FROM tokens WHERE user_id = ?", SQL_VALUES(SQL_INT(user_id))) <
        TOKENS_MAX_PER_USER)
        token->id = insert_token(db, user_id, token->text, label);
    return sql_finish(db, error);
}

bool tokens_revoke(store *db, int64_t user_id, int64_t token_id, bool *found, errmsg *error)
{
    *found = sql_run(db, "DELETE FROM tokens WHERE id = ? AND user_id = ? RETURNING 1",
                     SQL_VALUES(SQL_INT(token_id), SQL_INT(user_id)));
    return sql_finish(db, error);
}

bool tokens_list(store *db, int64_t user_id, int64_t current_id, store_page *page, errmsg *error)
{
    return sql_list(db,
                    "SELECT id, id AS 'id:id', label, created_at, id = ? AS 'current:bool'"
                    " FROM tokens WHERE user_id = ? AND id > ? ORDER BY id",
                    SQL_VALUES(SQL_INT(current_id), SQL_INT(user_id), SQL_INT(page->cursor)), page,
                    error);
}

bool tokens_identify(store *db, const char *token, user_identity *user, errmsg *error)
{
    token_hash hash = hash_token(token);
    AUTO_ROWS sql_rows rows = sql_query(
        db,
        "SELECT u.id, t.id, u.role = 'organiser', u.disabled,"
        "  EXISTS (SELECT 1 FROM members WHERE user_id = u.id AND assistant) FROM tokens t"
        " JOIN users u ON u.id = t.user_id WHERE t.hash = ?",
        SQL_VALUES(SQL_BLOB(hash.bytes, sizeof hash.bytes)));
    *user = (user_identity){0};
    if (sql_next(&rows))
        *user = (user_identity){sql_int(&rows, 0), sql_int(&rows, 1), sql_int(&rows, 2),
                                sql_int(&rows, 3), sql_int(&rows, 4)};
    return sql_finish(db, error);
}

static char *admin_path(const store *db)
{
    return text_format("%s/admin.token", db->folder);
}

/* Both stay empty if there is no file. */
static bool read_admin(store *db, buffer *token, user_identity *holder, errmsg *error)
{
    AUTO_FREE char *path = admin_path(db);
    if (!file_exists(path))
        return true;
    if (!file_read(path, 4096, token, error))
        return false;
    token->data[strcspn(token->data, " \t\r\n")] = '\0';
    return tokens_identify(db, token->data, holder, error);
}

static int64_t provide_admin_user(store *db)
{
    sql_run(
        db,
        "INSERT INTO users (name, name_key, display_name, display_key, role, origin, created_at)"
        " VALUES (?1, ?1, ?1, ?1, 'organiser', '" USER_FROM_ORGANISER "', " SQL_NOW
        ") ON CONFLICT DO NOTHING",
        SQL_VALUES(SQL_TEXT(USERS_ADMIN)));
    return sql_run(db, "SELECT id FROM users WHERE name_key = '" USERS_ADMIN "'", NULL);
}

bool tokens_save_admin(const store *db, const user_token *token, errmsg *error)
{
    AUTO_FREE char *path = admin_path(db);
    AUTO_FREE char *line = text_format("%s\n", token->text);
    if (!file_replace(path, line, strlen(line), 0600, error))
        return false;
    log_info("wrote a new token for the organiser to %s", path);
    return true;
}

bool tokens_provide_admin(store *db, errmsg *error)
{
    CLEANUP(buffer_free) buffer held = {0};
    user_identity holder = {0};
    if (!read_admin(db, &held, &holder, error))
        return false;
    if (holder.organiser && !holder.disabled)
        return true;
    /* A token that was revoked through the API leaves the admin's others as they are. */
    bool lost = !text_starts_with(buffer_text(&held), TOKEN_PREFIX);
    user_token token;
    return tokens_issue(db, provide_admin_user(db), NULL, lost, &token, error) &&
           tokens_save_admin(db, &token, error);
}

bool tokens_carry_admin(store *db, store *other, errmsg *error)
{
    CLEANUP(buffer_free) buffer held = {0};
    user_identity holder = {0};
    if (!read_admin(db, &held, &holder, error))
        return false;
    if (holder.organiser)
        insert_token(other, provide_admin_user(other), held.data, NULL);
    return sql_finish(other, error);
}
