#include "judged/child.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "common/file.h"
#include "common/log.h"
#include "common/verdict.h"

enum { MAX_EVENT_BYTES = 64 << 20 };

static void on_handle_closed(uv_handle_t *handle)
{
    job_child *self = handle->data;
    if (--self->open_handles == 0)
        self->on_end(self->context);
}

static void close_handle(void *handle)
{
    if (!uv_is_closing(handle))
        uv_close(handle, on_handle_closed);
}

void child_kill(job_child *self)
{
    if (uv_is_active((uv_handle_t *)&self->process))
        uv_process_kill(&self->process, SIGKILL);
    close_handle(&self->output);
}

static void on_job_exit(uv_process_t *process, int64_t status, int signal)
{
    job_child *self = process->data;
    close_handle(process);
    if (errmsg_is_set(&self->failure))
        return;
    if (signal)
        errmsg_set(&self->failure, "the judge was killed by signal %d (%s) before it had a result",
                   signal, strsignal(signal));
    else
        errmsg_set(&self->failure, "the judge ended with status %" PRId64 " and no result", status);
}

static bool is_report(const cJSON *report)
{
    return verdict_from_name(json_get_text(report, "verdict"), &(verdict){0});
}

static void take_event(job_child *self)
{
    errmsg error;
    AUTO_JSON cJSON *event = json_parse(self->line.data, self->line.size, &error);
    const char *kind = json_get_text(event, "event");
    if (text_equal(kind, "progress")) {
        cJSON_DeleteItemFromObjectCaseSensitive(event, "event");
        cJSON_Delete(self->progress);
        self->progress = TAKE(event);
    } else if (text_equal(kind, "result") && !self->result &&
               is_report(json_get(event, "report")) && is_report(json_get(event, "full_report"))) {
        self->result = TAKE(event);
    } else {
        log_error("submission %" PRId64 ": its job wrote what is not an event: %.200s",
                  self->submission_id, self->line.data);
    }
}

static void lend_piece(uv_handle_t *handle, size_t wanted, uv_buf_t *space)
{
    (void)wanted;
    job_child *self = handle->data;
    *space = uv_buf_init(self->piece, sizeof self->piece);
}

static void on_output(uv_stream_t *stream, ssize_t size, const uv_buf_t *space)
{
    job_child *self = stream->data;
    if (size < 0)
        return close_handle(stream);
    const char *at = space->base, *end = at + size;
    for (const char *newline; (newline = memchr(at, '\n', (size_t)(end - at))); at = newline + 1) {
        buffer_append(&self->line, at, (size_t)(newline - at));
        take_event(self);
        buffer_free(&self->line);
    }
    buffer_append(&self->line, at, (size_t)(end - at));
    if (self->line.size > MAX_EVENT_BYTES) {
        errmsg_set(&self->failure, "the judge's report is over %d bytes", MAX_EVENT_BYTES);
        child_kill(self);
    }
}

void child_start(job_child *self, uv_loop_t *loop, int64_t submission_id,
                 const job_request *request)
{
    self->submission_id = submission_id;
    AUTO_JSON cJSON *document = request_to_json(request);
    AUTO_FREE char *text = json_print(document);
    AUTO_CLOSE int input = file_in_memory(text, strlen(text), &self->failure);
    if (input < 0)
        return;

    uv_pipe_init(loop, &self->output, false);
    uv_stdio_container_t streams[] = {
        {.flags = UV_INHERIT_FD, .data.fd = input},
        {.flags = UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&self->output},
        {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO},
    };
    uv_process_options_t options = {
        .file = file_own_path(),
        .args = (char *[]){"kjudge", "job", NULL},
        .stdio = streams,
        .stdio_count = COUNT_OF(streams),
        .exit_cb = on_job_exit,
        /* Ctrl-C must reach the server alone, or the job's death could pass for a result. */
        .flags = UV_PROCESS_DETACHED,
    };
    int status = uv_spawn(loop, &self->process, &options);
    self->process.data = self->output.data = self;
    self->open_handles = 2;
    if (status < 0)
        close_handle(&self->process);
    else
        status = uv_read_start((uv_stream_t *)&self->output, lend_piece, on_output);
    if (status < 0) {
        errmsg_set(&self->failure, "cannot start %s: %s", options.file, uv_strerror(status));
        child_kill(self);
    }
}

void child_clear(job_child *self)
{
    cJSON_Delete(TAKE(self->progress));
    cJSON_Delete(TAKE(self->result));
    buffer_free(&self->line);
    self->failure.text[0] = '\0';
}
