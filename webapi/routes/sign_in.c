#include "webapi/routes/sign_in.h"

#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistr.h>

#include "common/file.h"
#include "common/log.h"
#include "store/users.h"
#include "webapi/routes/routes.h"

#define USER_HEADER "X-Remote-User"
#define SECRET_HEADER "X-Kjudge-Secret"
#define LABEL "campus sign-in"

enum { MAX_BROWSERS = 10, MIN_SECRET_BYTES = 32, MAX_SECRET_BYTES = 1024 };

bool sign_in_read_secret(const char *path, buffer *secret, errmsg *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && (status.st_mode & S_IRWXO))
        return FAIL(error, "every user of this host may open %s; run chmod o= on it", path);
    buffer_append(secret, "", 0);
    if (!file_read(path, MAX_SECRET_BYTES, secret, error))
        return false;
    secret->size = strcspn(secret->data, " \t\r\n");
    secret->data[secret->size] = '\0';
    return secret->size >= MIN_SECRET_BYTES ||
           FAIL(error, "%s must hold at least %d characters, as from 'openssl rand -hex 32'", path,
                MIN_SECRET_BYTES);
}

/* A browser comes here by a link, so that the proxy can show its own sign-in page first. */
void route_begin_sign_in(exchange *call)
{
    reply_nothing(call, 303);
    reply_add_header(call, "Location", "../../#/sign-in");
    reply_add_header(call, "Cache-Control", "no-store");
}

/* An address would prove nothing: every user of the proxy's host has it. */
static bool is_from_proxy(const exchange *call)
{
    const char *secret = call->config->proxy_secret, *given = exchange_header(call, SECRET_HEADER);
    return given && strlen(given) == strlen(secret) &&
           sodium_memcmp(given, secret, strlen(secret)) == 0;
}

/* No form can send this type, and another site's script may not without CORS, which is never
 * granted. */
static bool is_from_own_pages(const exchange *call)
{
    const char *site = exchange_header(call, "Sec-Fetch-Site");
    return text_equal(exchange_header(call, "Content-Type"), "application/json") &&
           (!site || text_equal(site, "same-origin"));
}

/* The name that the proxy vouches for; or NULL, having replied. */
static const char *vouched_name(exchange *call)
{
    const char *name = exchange_header(call, USER_HEADER);
    errmsg why;
    if (!call->config->proxy_secret)
        reply_error(call, 403, "this server has no campus sign-in");
    else if (!is_from_proxy(call))
        reply_error(call, 403, "this request did not come through the sign-in proxy");
    else if (!is_from_own_pages(call))
        reply_error(call, 403, "sign in from this server's own pages");
    else if (!name || u8_check((const uint8_t *)name, strlen(name)) ||
             !users_check_name(name, &why))
        reply_error(call, 403, "the proxy gave no usable name in " USER_HEADER);
    return call->status ? NULL : name;
}

/* 0 after a refusal. `record` is the caller's to free. */
static int64_t find_account(exchange *call, const char *name, cJSON **record)
{
    store *db = call->config->db;
    errmsg error;
    int64_t id;
    if (!users_find_login(db, name, &id, &error) ||
        (!id && call->config->proxy_adds_users &&
         !users_add(db, name, USER_FROM_ROSTER, &id, &error)) ||
        !users_describe(db, id, record, &error))
        reply_failure(call, &error);
    else if (!id)
        reply_error(call, 403, "the organiser has made no account for %s", name);
    else if (cJSON_IsTrue(json_get(*record, "disabled")))
        reply_error(call, 403, "an organiser has disabled this account");
    return call->status ? 0 : id;
}

/* So that a term of sign-ins never fills the user's allowance of tokens. */
static bool revoke_oldest(store *db, int64_t user_id, errmsg *error)
{
    CLEANUP(page_free) store_page page = {.limit = TOKENS_MAX_PER_USER};
    if (!tokens_list(db, user_id, 0, &page, error))
        return false;
    for (int i = (int)page.count - 1, kept = 0; i >= 0; i--) {
        const cJSON *token = cJSON_GetArrayItem(page.items, i);
        if (text_equal(json_get_text(token, "label"), LABEL) && ++kept >= MAX_BROWSERS &&
            !tokens_revoke(db, user_id, strtoll(json_get_text(token, "id"), NULL, 10), &(bool){0},
                           error))
            return false;
    }
    return true;
}

void route_sign_in(exchange *call)
{
    store *db = call->config->db;
    const char *name = vouched_name(call);
    AUTO_JSON cJSON *user = NULL;
    int64_t id = name ? find_account(call, name, &user) : 0;
    errmsg error;
    user_token token;
    if (!id)
        return;
    if (!revoke_oldest(db, id, &error) || !tokens_issue(db, id, LABEL, false, &token, &error))
        return reply_failure(call, &error);
    if (!token.id)
        return reply_error(call, 409, "a user may have %d tokens; revoke one first",
                           TOKENS_MAX_PER_USER);
    log_fields("info", LOG_FIELDS("user", name), "%s signed in through the proxy", name);
    cJSON *created = cJSON_CreateObject();
    reply_add_id(created, "id", token.id);
    json_add_text(created, "name", json_get_text(user, "name"));
    json_add_text(created, "token", token.text);
    reply_json(call, 201, created);
}
