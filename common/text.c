#include "common/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>

#include "common/memory.h"

static char *format_with(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0)));

static char *format_with(const char *format, va_list arguments)
{
    char *text;
    return memory_require(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_copy(const char *text)
{
    return memory_require(strdup(text));
}

char *text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_with(format, arguments);
    va_end(arguments);
    return text;
}

bool text_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool text_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

const char *text_without_bom(const char *text)
{
    return text_starts_with(text, "\xEF\xBB\xBF") ? text + 3 : text;
}

bool text_among(const char *word, const char *words)
{
    size_t wanted = strlen(word);
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == wanted && memcmp(word, words, length) == 0)
            return true;
        words += length + strspn(words + length, " ");
    }
    return false;
}

char *text_printable(const void *bytes, size_t size)
{
    buffer clean = {0};
    buffer_append(&clean, "", 0);
    for (size_t at = 0; at < size;) {
        const uint8_t *start = (const uint8_t *)bytes + at;
        ucs4_t character;
        size_t length = (size_t)u8_mbtouc(&character, start, size - at);
        at += length;
        if (character == '\r')
            continue;
        if (character == 0xFFFD ||
            (uc_is_cntrl(character) && character != '\n' && character != '\t'))
            buffer_append(&clean, "\xEF\xBF\xBD", 3);
        else
            buffer_append(&clean, start, length);
    }
    return clean.data;
}

void buffer_append(buffer *target, const void *bytes, size_t size)
{
    if (target->size + size >= target->capacity) {
        target->capacity = 2 * target->capacity + size + 1;
        target->data = memory_resize(target->data, target->capacity, 1);
    }
    if (size)
        memcpy(target->data + target->size, bytes, size);
    target->size += size;
    target->data[target->size] = '\0';
}

void buffer_printf(buffer *target, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = format_with(format, arguments);
    va_end(arguments);
    buffer_append(target, text, strlen(text));
}

void buffer_add_shell_word(buffer *target, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,";
    const char *quote = *word && word[strspn(word, plain)] == '\0' ? "" : "'";
    buffer_printf(target, "%s%s", target->size ? " " : "", quote);
    for (; *word; word++)
        buffer_append(target, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    buffer_printf(target, "%s", quote);
}

void buffer_free(buffer *target)
{
    free(target->data);
    *target = (buffer){0};
}

void text_list_add(text_list *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = format_with(format, arguments);
    va_end(arguments);
    list->items = memory_resize(list->items, list->count + 2, sizeof *list->items);
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void text_list_add_words(text_list *list, const char *words)
{
    for (words += strspn(words, " "); *words; words += strspn(words, " ")) {
        size_t length = strcspn(words, " ");
        text_list_add(list, "%.*s", (int)length, words);
        words += length;
    }
}

void text_list_add_all(text_list *list, const text_list *others)
{
    for (size_t i = 0; i < others->count; i++)
        text_list_add(list, "%s", others->items[i]);
}

void text_list_free(text_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (text_list){0};
}

void buffer_add_shell_words(buffer *target, const text_list *words)
{
    for (size_t i = 0; i < words->count; i++)
        buffer_add_shell_word(target, words->items[i]);
}
