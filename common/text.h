/* Strings, growing byte buffers and lists of strings. The caller frees every `char *` returned. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "common/errmsg.h"

char *text_copy(const char *text) __attribute__((returns_nonnull));
char *text_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* Either may be NULL, which equals nothing. */
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);

/* Skips the byte-order mark that Windows editors put first. */
const char *text_without_bom(const char *text);

/* Whether `word` is one of the space-separated `words`. */
bool text_among(const char *word, const char *words);

/* Any bytes as UTF-8 that is safe in JSON and on a terminal: invalid sequences and control
 * characters other than tab and newline become U+FFFD, and carriage returns are dropped. */
char *text_printable(const void *bytes, size_t size) __attribute__((returns_nonnull));

/* Starts as {0}. Once anything is appended, `data` has a NUL after its `size` bytes. */
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} buffer;

void buffer_append(buffer *target, const void *bytes, size_t size);
void buffer_printf(buffer *target, const char *format, ...) PRINTF_LIKE(2);

/* Adds the word, after a space unless it is the first, quoted if a shell would not read it as is.
 */
void buffer_add_shell_word(buffer *target, const char *word);

void buffer_free(buffer *target);

static inline const char *buffer_text(const buffer *source)
{
    return source->data ? source->data : "";
}

/* Starts as {0} and owns its items. Once anything is added, `items` ends in NULL, like argv. */
typedef struct {
    char **items;
    size_t count;
} text_list;

void text_list_add(text_list *list, const char *format, ...) PRINTF_LIKE(2);

/* Adds each of the space-separated `words`. */
void text_list_add_words(text_list *list, const char *words);
void text_list_add_all(text_list *list, const text_list *others);
void text_list_free(text_list *list);

/* Each, as buffer_add_shell_word() does. */
void buffer_add_shell_words(buffer *target, const text_list *words);
