/* Reads a batch's lines on a libuv loop, from a file, a pipe or a terminal, one when asked. */
#pragma once

#include <stdio.h>
#include <uv.h>

#include "common/text.h"

/* The most source that the settings allow, with its escapes. */
enum { LINES_MAX_BYTES = 96 << 20 };

/* Starts with the first three set and the rest zero. */
typedef struct {
    FILE *stream;
    void (*on_read)(void *context);
    void *context;

    /* For `on_read`. Blank lines are skipped, and `text` is empty only at the end. */
    buffer text; /* cut short after one byte over the limit */
    size_t number;
    int failure; /* errno */

    bool is_reading, has_ended;
    uv_work_t work;
} line_reader;

/* Does nothing while it is reading, or after the end. */
void lines_ask(line_reader *self, uv_loop_t *loop);

/* How many it will give, or 0 unless it is a regular file. Call it before the first is read. */
size_t lines_count(line_reader *self);
