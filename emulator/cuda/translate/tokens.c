#include "emulator/cuda/translate/tokens.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "common/memory.h"

enum { MARGIN = 4 };

static bool is_word_part(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || c & 0x80;
}

/* One that is not closed ends with its line, and the compiler will complain. */
static const char *end_of_literal(const char *at)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at + (*at == quote);
}

static const char *end_of_raw_string(const char *quote)
{
    AUTO_FREE char *closing = text_format(")%.*s\"", (int)strcspn(quote + 1, "(\n"), quote + 1);
    const char *found = strstr(quote, closing);
    return found ? found + strlen(closing) : quote + strlen(quote);
}

static token read_token(const char *start)
{
    const char *end = start + 1;
    token_kind kind = TOKEN_SIGN;
    if (*start == '"' || *start == '\'') {
        kind = TOKEN_STRING;
        end = end_of_literal(start);
    } else if (is_word_part(*start)) {
        kind = isdigit((unsigned char)*start) ? TOKEN_NUMBER : TOKEN_WORD;
        while (is_word_part(*end) || (kind == TOKEN_NUMBER && *end == '\'' && is_word_part(end[1])))
            end++;
        if (*end == '"' && end[-1] == 'R') {
            kind = TOKEN_STRING;
            end = end_of_raw_string(end);
        }
    }
    return (token){.text = start, .length = (int)(end - start), .kind = kind};
}

/* Line markers and pragmas count as space. A marker is `# LINE "FILE" FLAGS`. */
static const char *skip_space(const char *source, const char *at, bool *in_system_header)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        if (*at != '#' || (at > source && at[-1] != '\n'))
            return at;
        const char *end = strchrnul(at, '\n'), *flags = memrchr(at, '"', (size_t)(end - at));
        if (at[1] == ' ' && flags)
            *in_system_header = memchr(flags, '3', (size_t)(end - flags)) != NULL;
        at = end;
    }
}

static void pair_brackets(token *first, size_t count)
{
    AUTO_FREE size_t *open = memory_alloc(count + 1, sizeof *open);
    for (size_t i = 0, depth = 0; i < count; i++) {
        if (first[i].kind == TOKEN_SIGN && strchr("([{", *first[i].text))
            open[depth++] = i;
        else if (first[i].kind == TOKEN_SIGN && strchr(")]}", *first[i].text) && depth)
            first[open[--depth]].partner = &first[i];
    }
}

token *tokens_read(const char *source)
{
    static buffer list;
    const token margin[MARGIN] = {0};
    buffer_append(&list, margin, sizeof margin);
    bool in_system_header = false;
    size_t count = 0;
    for (const char *at = source; *(at = skip_space(source, at, &in_system_header)); count++) {
        token next = read_token(at);
        next.in_system_header = in_system_header;
        buffer_append(&list, &next, sizeof next);
        at += next.length;
    }
    buffer_append(&list, margin, sizeof margin);
    token *first = (token *)list.data + MARGIN;
    pair_brackets(first, count);
    return first;
}

void tokens_write(const char *source, const token *first, FILE *output)
{
    for (const token *each = first; each->kind != TOKEN_END; each++) {
        if (!each->replacement)
            continue;
        fwrite(source, 1, (size_t)(each->text - source), output);
        fputs(each->replacement, output);
        source = each->text + each->length;
    }
    fputs(source, output);
}

bool token_is(const token *self, const char *text)
{
    return (size_t)self->length == strlen(text) && memcmp(self->text, text, strlen(text)) == 0;
}

token *token_after(token *self)
{
    return (self->partner ? self->partner : self) + 1;
}

void token_replace(token *self, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    free(self->replacement);
    if (vasprintf(&self->replacement, format, arguments) < 0)
        memory_require(NULL);
    va_end(arguments);
}

void tokens_remove(token *first, const token *end)
{
    /* Spaces, so that the compiler's columns stay true. */
    for (token *each = first; each < end; each++)
        token_replace(each, "%*s", each->length, "");
}

char *tokens_take(token *first, const token *end)
{
    buffer text = {0};
    buffer_append(&text, "", 0);
    for (const token *each = first; each < end; each++) {
        bool touches = each == first || each->text == each[-1].text + each[-1].length;
        buffer_printf(&text, "%s%.*s", touches ? "" : " ", each->length, each->text);
    }
    tokens_remove(first, end);
    return text.data;
}
