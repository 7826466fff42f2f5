#include "cli/remote/account.h"

#include <ctype.h>
#include <errno.h>
#include <libgen.h>
#include <string.h>

#include "common/file.h"
#include "common/json.h"

enum { FORMAT = 1, MAX_TOKEN_BYTES = 512 };

static const char *from_environment(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static char *saved_path(errmsg *error)
{
    const char *folder = from_environment("XDG_CONFIG_HOME"), *home = from_environment("HOME");
    if (folder || home)
        return text_format("%s%s/kjudge/login.json", folder ? folder : home,
                           folder ? "" : "/.config");
    errmsg_set(error, "neither HOME nor XDG_CONFIG_HOME is set");
    return NULL;
}

static void trim_end(char *text, const char *suffix)
{
    while (text_ends_with(text, suffix))
        text[strlen(text) - strlen(suffix)] = '\0';
}

/* Takes an address as it is copied from a browser or from the API's manual. */
static bool set_server(account *self, const char *given, errmsg *error)
{
    if (!text_starts_with(given, "http://") && !text_starts_with(given, "https://"))
        return FAIL(error, "the server's address must start with https:// or http://, not '%.100s'",
                    given);
    self->server = text_format("%.*s", (int)strcspn(given, "#?"), given);
    trim_end(self->server, "/");
    trim_end(self->server, "/api/v1");
    return true;
}

bool account_set_token(account *self, const char *text, errmsg *error)
{
    static const char space[] = " \t\r\n";
    text = text_without_bom(text);
    text += strspn(text, space);
    size_t length = 0;
    while (isgraph((unsigned char)text[length]))
        length++;
    if (length == 0 || length > MAX_TOKEN_BYTES || text[length + strspn(text + length, space)])
        return FAIL(error, "that is no token: a token is one word, which the organiser gives you");
    free(self->token);
    self->token = text_format("%.*s", (int)length, text);
    return true;
}

static bool read_saved(cJSON **saved, errmsg *error)
{
    AUTO_FREE char *path = saved_path(&(errmsg){0});
    if (!path || !file_exists(path))
        return true;
    if ((*saved = json_parse_file(path, error))) {
        json_at root = json_root(*saved, error);
        json_format(root, FORMAT);
        json_string(json_field(root, "server"));
        if (!errmsg_is_set(error))
            return true;
        errmsg_set(error, "%s: %s", path, error->text);
    }
    return FAIL(error, "%s; 'kjudge logout' removes it", error->text);
}

bool account_load(const char *server, account *self, errmsg *error)
{
    *self = (account){0};
    AUTO_JSON cJSON *saved = NULL;
    if (!read_saved(&saved, error))
        return false;
    const char *saved_server = json_get_text(saved, "server");
    server = server ?: from_environment("KJUDGE_SERVER") ?: saved_server;
    if (!server)
        return FAIL(error, "no server is chosen: run 'kjudge login URL', or set KJUDGE_SERVER and "
                           "KJUDGE_TOKEN");
    if (!set_server(self, server, error))
        return false;
    const cJSON *kept = text_equal(self->server, saved_server) ? saved : NULL;
    const char *token = from_environment("KJUDGE_TOKEN") ?: json_get_text(kept, "token");
    const char *ca_file = from_environment("KJUDGE_CA_FILE") ?: json_get_text(kept, "ca_file");
    self->ca_file = ca_file ? text_copy(ca_file) : NULL;
    return !token || account_set_token(self, token, error);
}

void account_free(account *self)
{
    free(self->server);
    free(self->token);
    free(self->ca_file);
    *self = (account){0};
}

bool account_save(const account *self, errmsg *error)
{
    AUTO_FREE char *path = saved_path(error);
    if (!path)
        return false;
    AUTO_JSON cJSON *saved = cJSON_CreateObject();
    json_add_number(saved, "format", FORMAT);
    json_add_text(saved, "server", self->server);
    json_add_text(saved, "token", self->token);
    json_add_text(saved, "ca_file", self->ca_file);
    AUTO_FREE char *text = json_print(saved), *folder = text_copy(path);
    return file_make_folders(dirname(folder), 0700, error) &&
           file_replace(path, text, strlen(text), 0600, error);
}

bool account_forget(errmsg *error)
{
    AUTO_FREE char *path = saved_path(error);
    return path &&
           (unlink(path) == 0 || errno == ENOENT || FAIL(error, "cannot remove %s: %m", path));
}
