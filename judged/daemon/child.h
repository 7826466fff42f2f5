/* A kjudge command on a libuv loop, on this host or behind a device's launcher, that writes lines
 * of JSON. */
#pragma once

#include <uv.h>

#include "judged/config/settings.h"

/* Starts with the first four set and the rest zero, and must not move while it runs. */
typedef struct {
    /* Takes over the object. Must not start the child again, which `on_end` may. */
    void (*on_object)(void *context, cJSON *object);
    void (*on_end)(void *context);
    void *context;
    bool takes_more_input; /* so its stdin stays open, for child_send() */

    /* Once it has ended. */
    bool succeeded;
    errmsg ending;     /* "ended with status 1", to follow the command's name */
    errmsg last_words; /* on stderr; but a local job writes to the server's own */

    const device_settings *where;
    uv_process_t process;
    uv_pipe_t input, output;
    uv_timer_t grace;
    int open_handles; /* of those four */
    uv_write_t writing;
    char *input_text;
    int errors_fd;
    buffer line;
    char piece[16384];
} job_child;

/* Runs kjudge with `arguments`, which end in NULL. It gets `input_line`, unless that is NULL; its
 * stdin then closes, unless it is launched or takes more. The loop always calls `on_end`
 * later, even if it could not be started. `where` must outlive the run. */
void child_start(job_child *self, uv_loop_t *loop, const device_settings *where,
                 const char *const *arguments, const char *input_line);

/* Another line, once it has answered the last. */
void child_send(job_child *self, const char *line);

static inline bool child_is_running(const job_child *self)
{
    return self->open_handles > 0;
}

/* Ends it, on whatever host it is; no more objects come, and `on_end` still does. `ending` becomes
 * `why`. Does nothing if it is not running. */
void child_kill(job_child *self, const char *why);
