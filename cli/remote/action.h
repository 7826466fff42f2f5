/* The commands that are one request to a server: each is a row of data, in actions.c. */
#pragma once

#include "cli/remote/client.h"
#include "cli/usage.h"

typedef enum {
    AS_TEXT,
    AS_TEXT_OR_NULL, /* "" clears the field */
    AS_NUMBER,
    AS_YES_NO,
    AS_TIME,     /* RFC 3339, or "2030-01-31 23:59" in local time; "" is null */
    AS_PROBLEMS, /* "moe,mla@cuda:0=2": a contest's, each with a device and weight if need be */
    AS_SWITCH,   /* true if given */
    AS_PATH,     /* fills the path's next "{}" */
    AS_UPLOAD,   /* a file, sent as the body; `field` is its type */
    AS_PROBLEM,  /* a problem of this host, packed and sent as the body */
    AS_OUTPUT,   /* a new file for the answer */
} parameter_kind;

/* Goes to the JSON body, or to the query of a GET or an upload. A list ends with {0}. */
typedef struct {
    const char *synopsis; /* an operand's "NAME", "--option VALUE" or "--switch" */
    const char *field;
    parameter_kind kind;
    const char *help; /* for an option */
} parameter;

typedef struct {
    const char *name;
    const char *summary;
    const char *method, *path;
    const parameter *parameters;
    const char *fixed; /* JSON that the body starts as */

    long silence_s; /* how long the server may think; 0 for the usual */

    const char *list;     /* the answer's array, if it comes in pages */
    size_t default_limit; /* of that; 0 for all */
    const char *columns;  /* as table.h has them, of the array's items or else of the answer */
    const char *raw;      /* if set, the answer is a file unless --json; this joins the query */

    /* In place of `columns`. */
    void (*show)(const cJSON *answer);
    /* If set, makes the output file from the answer; once that is saved, `show_saved` shows it. */
    void (*to_file)(const cJSON *answer, buffer *file);
    void (*show_saved)(const cJSON *answer);
    /* Waits on the answer, and gives the one to show in its place, or NULL after a failure. */
    cJSON *(*then)(client *server, const cJSON *answer);
} action;

extern const action actions[];
extern const size_t action_count;

/* Makes each a command. */
void action_add_commands(void);
