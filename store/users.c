#include "store/users.h"

#include <sodium.h>
#include <string.h>
#include <unicase.h>
#include <unictype.h>
#include <uninorm.h>
#include <unistr.h>

#include "common/file.h"
#include "common/log.h"
#include "store/sql.h"

#define TOKEN_PREFIX "kj_"
#define ADMIN_NAME "admin"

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

static user_token issue_token(store *db, int64_t user_id)
{
    unsigned char secret[32];
    randombytes_buf(secret, sizeof secret);
    user_token token = {TOKEN_PREFIX};
    size_t start = strlen(TOKEN_PREFIX);
    sodium_bin2hex(token.text + start, sizeof token.text - start, secret, sizeof secret);

    token_hash hash = hash_token(token.text);
    sql_run(db, "INSERT INTO tokens (hash, user_id, created_at) VALUES (?, ?, " SQL_NOW ")",
            SQL_VALUES(SQL_BLOB(hash.bytes, sizeof hash.bytes), SQL_INT(user_id)));
    return token;
}

/* What a reader would take the name for. The caller frees it. */
static char *name_key(const char *name)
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
    AUTO_FREE char *key = name_key(name);
    return *key || FAIL(error, "the name is empty");
}

/* The new user's id, or 0 if the name is taken. */
static int64_t insert_user(store *db, const char *name, const char *role)
{
    AUTO_FREE char *key = name_key(name);
    return sql_run(db,
                   "INSERT INTO users (name, name_key, role, created_at)"
                   " VALUES (?, ?, ?, " SQL_NOW ") ON CONFLICT (name_key) DO NOTHING RETURNING id",
                   SQL_VALUES(SQL_TEXT(name), SQL_TEXT(key), SQL_TEXT(role)));
}

bool users_add(store *db, const char *name, user_identity *user, user_token *token, errmsg *error)
{
    sql_begin(db);
    *user = (user_identity){.id = insert_user(db, name, "contestant")};
    if (user->id)
        *token = issue_token(db, user->id);
    return sql_finish(db, error);
}

bool users_identify(store *db, const char *token, user_identity *user, errmsg *error)
{
    token_hash hash = hash_token(token);
    AUTO_ROWS sql_rows rows = sql_query(db,
                                        "SELECT u.id, u.role = 'organiser' FROM tokens t"
                                        " JOIN users u ON u.id = t.user_id WHERE t.hash = ?",
                                        SQL_VALUES(SQL_BLOB(hash.bytes, sizeof hash.bytes)));
    *user = (user_identity){0};
    if (sql_next(&rows))
        *user = (user_identity){.id = sql_int(&rows, 0), .organiser = sql_int(&rows, 1)};
    return sql_finish(db, error);
}

static bool identify_file(store *db, const char *path, user_identity *user, errmsg *error)
{
    CLEANUP(buffer_free) buffer content = {0};
    if (!file_read(path, 4096, &content, error))
        return false;
    content.data[strcspn(content.data, " \t\r\n")] = '\0';
    return users_identify(db, content.data, user, error);
}

bool users_provide_admin(store *db, const char *token_path, errmsg *error)
{
    user_identity holder = {0};
    if (file_exists(token_path) && !identify_file(db, token_path, &holder, error))
        return false;
    if (holder.organiser)
        return true;

    sql_begin(db);
    insert_user(db, ADMIN_NAME, "organiser");
    int64_t id = sql_run(db, "SELECT id FROM users WHERE name_key = '" ADMIN_NAME "'", NULL);
    sql_run(db, "DELETE FROM tokens WHERE user_id = ?", SQL_VALUES(SQL_INT(id)));
    user_token token = issue_token(db, id);
    AUTO_FREE char *line = text_format("%s\n", token.text);
    if (!sql_finish(db, error) || !file_replace(token_path, line, strlen(line), 0600, error))
        return false;
    log_info("wrote a new token for the organiser to %s", token_path);
    return true;
}
