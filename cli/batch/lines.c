#include "cli/batch/lines.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool is_blank(const buffer *text)
{
    const char *start = text_without_bom(buffer_text(text));
    return start + strspn(start, " \t\r") == buffer_text(text) + text->size;
}

static void read_next(line_reader *self)
{
    do {
        buffer_free(&self->text);
        self->number++;
        for (int byte; (byte = getc_unlocked(self->stream)) != EOF && byte != '\n';) {
            if (self->text.size <= LINES_MAX_BYTES)
                buffer_append(&self->text, &(char){(char)byte}, 1);
        }
        self->failure = ferror(self->stream) ? errno : 0;
    } while (is_blank(&self->text) && !feof(self->stream) && !self->failure);
    if (is_blank(&self->text) || self->failure)
        buffer_free(&self->text);
}

static void read_in_thread(uv_work_t *work)
{
    read_next(work->data);
}

static void hand_over(uv_work_t *work, int status)
{
    (void)status;
    line_reader *self = work->data;
    self->is_reading = false;
    self->has_ended = self->text.size == 0;
    self->on_read(self->context);
}

void lines_ask(line_reader *self, uv_loop_t *loop)
{
    if (self->is_reading || self->has_ended)
        return;
    self->is_reading = true;
    self->work.data = self;
    uv_queue_work(loop, &self->work, read_in_thread, hand_over);
}

size_t lines_count(line_reader *self)
{
    struct stat status;
    if (fstat(fileno(self->stream), &status) < 0 || !S_ISREG(status.st_mode))
        return 0;
    off_t start = ftello(self->stream);
    size_t count = 0;
    for (read_next(self); self->text.size > 0; read_next(self))
        count++;
    fseeko(self->stream, start, SEEK_SET);
    self->number = 0;
    return count;
}
