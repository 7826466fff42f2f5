/* kjudge login and kjudge logout. */
#include <string.h>

#include "cli/remote/client.h"
#include "cli/usage.h"

typedef struct {
    const char *ca_file, *new_name, *invitation;
    bool rotate;
} login_choices;

/* Never from the command line, which `ps` and the shell's history show. */
static bool ask_for_token(client *server)
{
    char piped[1024] = "";
    const char *typed = piped;
    if (isatty(STDIN_FILENO))
        typed = getpass("Token: ") ?: "";
    else if (!fgets(piped, sizeof piped, stdin) && server->who.token)
        return true;
    return account_set_token(&server->who, typed, &server->error);
}

static bool adopt_new_token(client *server, const char *path, const cJSON *body)
{
    AUTO_FREE char *text = json_print(body);
    AUTO_JSON cJSON *credential =
        client_call(server, path, &(http_request){.method = "POST", .json = text});
    if (!credential ||
        !account_set_token(&server->who, json_get_text(credential, "token") ?: "", &server->error))
        return false;
    /* The server shows it this once, and the web pages need it too. */
    printf("Your token is %s\n", server->who.token);
    return true;
}

static bool register_user(client *server, const login_choices *choices)
{
    AUTO_JSON cJSON *body = cJSON_CreateObject();
    json_add_text(body, "name", choices->new_name);
    if (choices->invitation)
        json_add_text(body, "invitation", choices->invitation);
    free(TAKE(server->who.token));
    if (adopt_new_token(server, "/users", body))
        return true;
    if (server->status == 401)
        errmsg_set(&server->error, "registration is closed; ask the organiser for a token");
    return false;
}

static bool rotate_token(client *server, const char *user)
{
    AUTO_FREE char *path = client_path("/users/{}/tokens", user);
    AUTO_JSON cJSON *body = cJSON_CreateObject();
    cJSON_AddTrueToObject(body, "rotate");
    return adopt_new_token(server, path, body);
}

static bool trust_certificate(client *server, const char *path)
{
    free(server->who.ca_file);
    server->who.ca_file = realpath(path, NULL);
    return server->who.ca_file || client_refuse(server, "cannot open %s: %m", path);
}

static void warn_of_plain_http(const char *url)
{
    if (text_starts_with(url, "http://") && !text_starts_with(url, "http://127.") &&
        !text_starts_with(url, "http://localhost") && !text_starts_with(url, "http://[::1]"))
        cli_fail(0, "warning: over http:// the token crosses the network in the clear");
}

static bool log_in(client *server, const login_choices *choices)
{
    if (choices->invitation && !choices->new_name)
        return client_refuse(server, "--invitation needs --register NAME");
    if (choices->ca_file && !trust_certificate(server, choices->ca_file))
        return false;
    warn_of_plain_http(server->who.server);
    if (choices->new_name ? !register_user(server, choices)
                          : !(choices->rotate && server->who.token) && !ask_for_token(server))
        return false;
    AUTO_JSON cJSON *user = client_get(server, "/me");
    const char *name = json_get_text(user, "name") ?: "";
    if (!user || (choices->rotate && !rotate_token(server, name)) ||
        !account_save(&server->who, &server->error))
        return false;
    printf("Signed in to %s as %s (%s)\n", server->who.server, name,
           json_get_text(user, "role") ?: "");
    if (*(getenv("KJUDGE_TOKEN") ?: ""))
        cli_fail(0, "note: while KJUDGE_TOKEN is set, it is used in place of the saved token");
    return true;
}

int cli_login(int argc, char **argv)
{
    login_choices choices = {0};
    const cli_option options[] = {
        {"register", &choices.new_name, NULL},
        {"invitation", &choices.invitation, NULL},
        {"rotate", NULL, &choices.rotate},
        {"ca-file", &choices.ca_file, NULL},
        {0},
    };
    int first = cli_parse(argc, argv, options, 0, 1);
    AUTO_CLIENT client server;
    return client_open(&server, argv[first]) && log_in(&server, &choices) ? 0
                                                                          : client_fail(&server);
}

int cli_logout(int argc, char **argv)
{
    cli_parse(argc, argv, (const cli_option[]){{0}}, 0, 0);
    errmsg error;
    return account_forget(&error) ? 0 : cli_fail(EXIT_JUDGE_FAILED, "%s", error.text);
}
