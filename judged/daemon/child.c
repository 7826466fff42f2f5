#include "judged/daemon/child.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "common/file.h"
#include "common/log.h"

enum {
    MAX_LINE_BYTES = 64 << 20,
    GRACE_MS = 5000, /* for a launcher to withdraw its job */
    LAST_WORDS_BYTES = 600,
};

static bool is_launched(const job_child *self)
{
    return self->where->launcher.count > 0;
}

static void read_last_words(job_child *self)
{
    char tail[LAST_WORDS_BYTES];
    off_t start = lseek(self->errors_fd, 0, SEEK_END) - (off_t)sizeof tail;
    ssize_t size = pread(self->errors_fd, tail, sizeof tail, start > 0 ? start : 0);
    while (size > 0 && tail[size - 1] == '\n')
        size--;
    AUTO_FREE char *text = text_printable(tail, size > 0 ? (size_t)size : 0);
    errmsg_set(&self->last_words, "%s", text);
    memory_close_at(&self->errors_fd);
}

static void close_handle(void *handle);

static void on_handle_closed(uv_handle_t *handle)
{
    job_child *self = handle->data;
    /* The exit and the end of the output come in either order. */
    if (uv_is_closing((uv_handle_t *)&self->process) &&
        uv_is_closing((uv_handle_t *)&self->output)) {
        close_handle(&self->input);
        close_handle(&self->grace);
    }
    if (--self->open_handles > 0)
        return;
    if (self->errors_fd >= 0)
        read_last_words(self);
    free(TAKE(self->input_text));
    buffer_free(&self->line);
    self->on_end(self->context);
}

static void close_handle(void *handle)
{
    if (!uv_is_closing(handle))
        uv_close(handle, on_handle_closed);
}

/* To the group, since a launcher may be a script around the real one. */
static void send_signal(job_child *self, int number)
{
    if (uv_is_active((uv_handle_t *)&self->process))
        uv_kill(-self->process.pid, number);
}

/* One that is stuck in a driver may never die, and must not keep its job from a verdict. */
static void on_giving_up(uv_timer_t *grace)
{
    job_child *self = grace->data;
    log_error("%s: process %d does not die, and is left behind", self->where->label,
              self->process.pid);
    close_handle(&self->process);
}

static void on_grace_over(uv_timer_t *grace)
{
    send_signal(grace->data, SIGKILL);
    uv_timer_start(grace, on_giving_up, GRACE_MS, 0);
}

void child_kill(job_child *self, const char *why)
{
    if (!child_is_running(self) || uv_is_closing((uv_handle_t *)&self->grace))
        return;
    errmsg_set(&self->ending, "%s", why);
    self->succeeded = false;
    /* SIGKILL would leave srun no time to take its job out of Slurm's queue. */
    send_signal(self, is_launched(self) ? SIGTERM : SIGKILL);
    if (!uv_is_active((uv_handle_t *)&self->grace))
        uv_timer_start(&self->grace, on_grace_over, GRACE_MS, 0);
    close_handle(&self->input);
    close_handle(&self->output);
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal)
{
    job_child *self = process->data;
    close_handle(process);
    if (errmsg_is_set(&self->ending))
        return;
    self->succeeded = !signal && status == 0;
    if (signal)
        errmsg_set(&self->ending, "was killed by signal %d (%s)", signal, strsignal(signal));
    else
        errmsg_set(&self->ending, "ended with status %" PRId64, status);
}

/* A login script or a scheduler's prolog may print anything. */
static void take_line(job_child *self)
{
    AUTO_JSON cJSON *object = json_parse(self->line.data, self->line.size, &(errmsg){0});
    if (cJSON_IsObject(object))
        self->on_object(self->context, TAKE(object));
    else if (self->line.size > 0)
        log_info("%s printed: %.200s", self->where->label, self->line.data);
    buffer_free(&self->line);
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
        take_line(self);
        if (uv_is_closing((uv_handle_t *)stream))
            return;
    }
    buffer_append(&self->line, at, (size_t)(end - at));
    if (self->line.size > MAX_LINE_BYTES)
        child_kill(self, "wrote a line of over 64 MB");
}

/* A failed write needs no answer: the command has ended, and its exit says how. */
static void on_written(uv_write_t *writing, int status)
{
    (void)status;
    job_child *self = writing->handle->data;
    free(TAKE(self->input_text));
    if (!is_launched(self) && !self->takes_more_input)
        close_handle(&self->input);
}

static int send_input(job_child *self, const char *line)
{
    if (!line) {
        close_handle(&self->input);
        return 0;
    }
    self->input_text = text_format("%s\n", line);
    uv_buf_t bytes = uv_buf_init(self->input_text, (unsigned)strlen(self->input_text));
    return uv_write(&self->writing, (uv_stream_t *)&self->input, &bytes, 1, on_written);
}

void child_send(job_child *self, const char *line)
{
    if (send_input(self, line) < 0)
        child_kill(self, "could not be given its job");
}

static void write_command(const device_settings *where, const char *const *arguments,
                          text_list *command)
{
    for (size_t i = 0; i < where->launcher.count; i++)
        text_list_add(command, "%s", where->launcher.items[i]);
    const char *own = file_own_path();
    /* What `kjudge job` would become, without first loading the server's libraries. */
    if (where->launcher.count == 0 && text_equal(*arguments, "job")) {
        text_list_add(command, "%.*s/kjudge-job", (int)(strrchr(own, '/') - own), own);
        arguments++;
    } else {
        text_list_add(command, "%s", where->program ?: own);
    }
    for (; *arguments; arguments++)
        text_list_add(command, "%s", *arguments);
}

void child_start(job_child *self, uv_loop_t *loop, const device_settings *where,
                 const char *const *arguments, const char *input_line)
{
    self->where = where;
    self->succeeded = false;
    self->ending.text[0] = self->last_words.text[0] = '\0';
    /* Not a pipe, which the master of ssh's shared connections would hold open for hours. */
    self->errors_fd = is_launched(self) || !input_line ? file_in_memory("", 0, &(errmsg){0}) : -1;
    uv_pipe_init(loop, &self->input, false);
    uv_pipe_init(loop, &self->output, false);
    uv_timer_init(loop, &self->grace);
    uv_stdio_container_t streams[] = {
        {.flags = UV_CREATE_PIPE | UV_READABLE_PIPE, .data.stream = (uv_stream_t *)&self->input},
        {.flags = UV_CREATE_PIPE | UV_WRITABLE_PIPE, .data.stream = (uv_stream_t *)&self->output},
        {.flags = UV_INHERIT_FD, .data.fd = self->errors_fd >= 0 ? self->errors_fd : STDERR_FILENO},
    };
    CLEANUP(text_list_free) text_list command = {0};
    write_command(where, arguments, &command);
    uv_process_options_t options = {
        .file = command.items[0],
        .args = command.items,
        .stdio = streams,
        .stdio_count = COUNT_OF(streams),
        .exit_cb = on_process_exit,
        /* Ctrl-C must reach the server alone, or the job's death could pass for a result. */
        .flags = UV_PROCESS_DETACHED,
    };
    int status = uv_spawn(loop, &self->process, &options);
    self->process.data = self->input.data = self->output.data = self->grace.data = self;
    self->open_handles = 4;
    if (status < 0)
        close_handle(&self->process);
    else if ((status = uv_read_start((uv_stream_t *)&self->output, lend_piece, on_output)) == 0)
        status = send_input(self, input_line);
    if (status < 0) {
        AUTO_FREE char *why =
            text_format("could not be started (%s: %s)", options.file, uv_strerror(status));
        child_kill(self, why);
    }
}
