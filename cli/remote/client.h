/* A command's talk with a kjudge server. */
#pragma once

#include "cli/remote/account.h"
#include "cli/remote/http.h"
#include "common/json.h"

typedef struct {
    account who;
    double patience_s; /* how long a server that was there may be away */

    /* Of the last failure. */
    errmsg error;
    long status;     /* of HTTP; 0 if there was no answer */
    int exit_status; /* EXIT_USAGE if the server found the request wrong */

    bool reached;
    int64_t give_up_ns; /* 0 while in touch */
    double pause_s;
} client;

/* With the saved login or the environment's; `server`, unless NULL, overrides both. Close it even
 * after a failure. */
bool client_open(client *self, const char *server);
void client_close(client *self);

#define AUTO_CLIENT CLEANUP(client_close)

/* Prints the last failure, and returns the exit status for it. */
int client_fail(const client *self);

/* Records a mistake of the user's as the last failure, and is false. */
bool client_refuse(client *self, const char *format, ...) PRINTF_LIKE(2);

typedef enum {
    CLIENT_OK,
    CLIENT_FAILED,
    CLIENT_CUT_OFF, /* a failure of the network or a proxy, which may pass */
} client_outcome;

/* One try. `path` follows /api/v1, and is escaped already. The caller frees the reply. */
client_outcome client_send(client *self, const char *path, const http_request *request,
                           http_reply *reply);

/* After CLIENT_CUT_OFF: pauses for longer each time, or is false once patience has run out. */
bool client_wait(client *self);

/* Ends the count of that patience. */
void client_note_contact(client *self);

/* The answer's object, empty after a 204, with every string made safe to print; or NULL. A GET, or
 * a request with an Idempotency-Key, is repeated while it is cut off. */
cJSON *client_call(client *self, const char *path, const http_request *request);

static inline cJSON *client_get(client *self, const char *path)
{
    return client_call(self, path, &(http_request){.method = "GET"});
}

/* The first page, with the items of the later ones added to its array `key`: `limit` in all, or
 * every one for 0. Its "next" is null unless some were left. */
cJSON *client_list(client *self, const char *path, const char *key, size_t limit);

/* The same checks for JSON that came another way. */
cJSON *client_parse(client *self, const char *bytes, size_t size);

/* Saves the answer's body as a new file that only the user can read, which appears whole or not at
 * all; or, for a NULL `file`, writes it to stdout, made printable if that is a terminal. */
bool client_download(client *self, const char *path, http_request request, const char *file);

/* `pattern` with its "{}" replaced by `part`, escaped. The caller frees it. */
char *client_path(const char *pattern, const char *part);
