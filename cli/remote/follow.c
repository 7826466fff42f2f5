#include "cli/remote/follow.h"

#include <math.h>
#include <string.h>

#include "cli/output/terminal.h"

enum {
    SILENCE_S = 45, /* three of the server's heartbeats */
    MAX_EVENT_BYTES = 64 << 20,
};

typedef struct {
    client *server;
    buffer line, data;
    char *id;      /* of the event that is being read */
    char *last_id; /* of the last whole one */
    cJSON *finished;
} event_reader;

static void drop_partial_event(event_reader *self)
{
    buffer_free(&self->line);
    buffer_free(&self->data);
    free(TAKE(self->id));
}

static void reader_free(event_reader *self)
{
    drop_partial_event(self);
    free(self->last_id);
    cJSON_Delete(self->finished);
}

static int count_of(const cJSON *object, const char *key)
{
    return (int)fmin(fmax(json_get_number(object, key), 0), 1e9);
}

static void show_state(const cJSON *submission)
{
    if (!isatty(STDERR_FILENO) || text_equal(getenv("TERM"), "dumb"))
        return;
    const cJSON *progress = json_get(submission, "progress");
    const char *step = json_get_text(progress, "stage");
    terminal_clear_progress();
    if (cJSON_IsTrue(json_get(submission, "measuring_again")) && !step) {
        fputs("in first place, so it is measured again", stderr);
    } else if (count_of(submission, "position") > 0) {
        fprintf(stderr, "number %d in the queue", count_of(submission, "position"));
        if (count_of(submission, "estimated_wait_s") > 0)
            fprintf(stderr, ", about %d s", count_of(submission, "estimated_wait_s"));
    } else if (text_equal(step, "launching") || text_equal(step, "waiting")) {
        fprintf(stderr, "waiting for %s", *step == 'l' ? "a node" : "the device");
    } else if (step) {
        terminal_show_progress(&(job_progress){.stage = step,
                                               .case_name = json_get_text(progress, "case"),
                                               .done = count_of(progress, "done"),
                                               .total = count_of(progress, "total")});
    }
}

static void take_event(event_reader *self)
{
    if (self->id) {
        free(self->last_id);
        self->last_id = TAKE(self->id);
    }
    if (!self->data.size || self->finished)
        return buffer_free(&self->data);
    AUTO_JSON cJSON *submission = client_parse(self->server, self->data.data, self->data.size);
    buffer_free(&self->data);
    if (text_equal(json_get_text(submission, "status"), "done"))
        self->finished = TAKE(submission);
    else
        show_state(submission);
}

static void take_line(event_reader *self)
{
    char *line = self->line.data;
    line[strcspn(line, "\r")] = '\0';
    if (!*line) {
        client_note_contact(self->server);
        take_event(self);
    } else if (text_starts_with(line, "data:")) {
        buffer_printf(&self->data, "%s\n", line + strlen("data:"));
    } else if (text_starts_with(line, "id:")) {
        free(self->id);
        self->id = text_copy(line + strlen("id:"));
    }
    buffer_free(&self->line);
}

static bool receive(void *context, const char *bytes, size_t size)
{
    event_reader *self = context;
    const char *end = bytes + size;
    for (const char *newline; (newline = memchr(bytes, '\n', (size_t)(end - bytes)));
         bytes = newline + 1) {
        buffer_append(&self->line, bytes, (size_t)(newline - bytes));
        take_line(self);
    }
    buffer_append(&self->line, bytes, (size_t)(end - bytes));
    return !self->finished && self->line.size + self->data.size <= MAX_EVENT_BYTES;
}

static client_outcome read_stream(event_reader *self, const char *path)
{
    AUTO_FREE char *resume = self->last_id ? text_format("Last-Event-ID:%s", self->last_id) : NULL;
    http_request request = {.method = "GET",
                            .header = resume,
                            .receive = receive,
                            .context = self,
                            .silence_s = SILENCE_S};
    CLEANUP(http_reply_free) http_reply reply;
    client_outcome how = client_send(self->server, path, &request, &reply);
    drop_partial_event(self);
    if (how != CLIENT_OK)
        return how;
    /* A stream that ends early, or is said to be over, is asked for again from its start. */
    if (reply.status == 204)
        free(TAKE(self->last_id));
    errmsg_set(&self->server->error, "%s closed the connection", self->server->who.server);
    return CLIENT_CUT_OFF;
}

cJSON *follow_submission(client *server, const char *id)
{
    AUTO_FREE char *path = client_path("/submissions/{}/events", id);
    CLEANUP(reader_free) event_reader reader = {.server = server};
    while (read_stream(&reader, path) == CLIENT_CUT_OFF && !reader.finished && client_wait(server))
        ;
    terminal_clear_progress();
    return TAKE(reader.finished);
}
