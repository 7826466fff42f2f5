#include "webapi/similar/lexer.h"

#include <ctype.h>
#include <string.h>

#include "common/memory.h"

enum { MAX_WORD_BYTES = 20 };

/* No WINDOW tokens in a row are kept more than MAX_REPEATS times. */
enum { WINDOW = 24, MAX_REPEATS = 8, WINDOW_HASHES = 1 << 17 };

/* Braces, commas and semicolons are left out, since formatters add and remove them. */
#define OPERATORS "()[]<>=+-*/%&|^!~?:."

typedef struct {
    token_list *list;
    const char *at;
    uint32_t line;
} lexer;

static void emit(lexer *self, const char *word, size_t length)
{
    token_list *list = self->list;
    if (list->count == LEXER_MAX_TOKENS)
        return;
    list->tokens[list->count++] =
        (code_token){(uint32_t)list->words.size, (uint32_t)list->file_names.count - 1, self->line};
    buffer_append(&list->words, word, length < MAX_WORD_BYTES ? length : MAX_WORD_BYTES);
    buffer_append(&list->words, "\n", 1);
}

static void advance_to(lexer *self, const char *end)
{
    for (; self->at < end; self->at++)
        self->line += *self->at == '\n' || (*self->at == '\r' && self->at[1] != '\n');
}

/* Just after the first `mark` in the text, or else its end. */
static const char *after(const char *text, const char *mark)
{
    const char *found = strstr(text, mark);
    return found ? found + strlen(mark) : text + strlen(text);
}

static const char *end_of_string(const char *text)
{
    const char *end = text + 1;
    while (*end && *end != *text && *end != '\n')
        end += *end == '\\' && end[1] ? 2 : 1;
    return end + (*end == *text);
}

static bool is_in_name(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || (unsigned char)letter > 127;
}

static void read_word(lexer *self)
{
    const char *start = self->at;
    bool is_number = isdigit((unsigned char)*start), is_ascii = true;
    while (is_in_name(*self->at) || (is_number && (*self->at == '.' || *self->at == '\'')))
        is_ascii &= (unsigned char)*self->at++ <= 127;
    if (is_number || !is_ascii)
        return emit(self, is_number ? "0" : "x", 1);
    emit(self, start, (size_t)(self->at - start));
}

/* What C and Python have in common. */
static void read_token(lexer *self)
{
    if (is_in_name(*self->at))
        return read_word(self);
    bool is_string = *self->at == '"' || *self->at == '\'';
    if (is_string)
        emit(self, "\"\"", 2);
    else if (strchr(OPERATORS, *self->at))
        emit(self, self->at, 1);
    advance_to(self, is_string ? end_of_string(self->at) : self->at + 1);
}

static void read_c(lexer *self)
{
    while (*self->at) {
        if (text_starts_with(self->at, "//") || text_starts_with(self->at, "#include"))
            self->at += strcspn(self->at, "\r\n");
        else if (text_starts_with(self->at, "/*"))
            advance_to(self, after(self->at + 2, "*/"));
        else
            read_token(self);
    }
}

/* One that is assigned or passed holds CUDA, as for load_inline. Any other is a docstring. */
static void read_long_string(lexer *self, bool is_code)
{
    const char *end = after(self->at + 3, *self->at == '"' ? "\"\"\"" : "'''");
    if (is_code) {
        AUTO_FREE char *code = memory_require(strndup(self->at + 3, (size_t)(end - self->at) - 3));
        read_c(&(lexer){self->list, code, self->line});
    }
    advance_to(self, end);
}

static void read_python(lexer *self)
{
    bool expects_value = false;
    while (*self->at) {
        char first = *self->at;
        if (first == '#') {
            self->at += strcspn(self->at, "\r\n");
            continue;
        }
        if (text_starts_with(self->at, "\"\"\"") || text_starts_with(self->at, "'''"))
            read_long_string(self, expects_value);
        else
            read_token(self);
        bool is_prefix = is_in_name(first) && (*self->at == '"' || *self->at == '\'');
        if (!isspace((unsigned char)first) && !is_prefix)
            expects_value = strchr("=([,+", first);
    }
}

void lexer_add_file(token_list *self, const char *name, const void *bytes, size_t size)
{
    AUTO_FREE char *text = memory_require(strndup(size ? bytes : "", size));
    text_list_add(&self->file_names, "%s", name);
    size_t room = self->count + size < LEXER_MAX_TOKENS ? self->count + size : LEXER_MAX_TOKENS;
    self->tokens = memory_resize(self->tokens, room + 1, sizeof *self->tokens);
    (text_ends_with(name, ".py") ? read_python : read_c)(&(lexer){self, text_without_bom(text), 1});
    self->tokens = memory_resize(self->tokens, self->count + 1, sizeof *self->tokens);
}

/* All names and numbers count as one token here, as they nearly do to the detector. */
static char kind_of(const token_list *self, code_token token)
{
    char first = self->words.data[token.word];
    return (char)(is_in_name(first) ? 'x' : first);
}

static size_t hash_window(const token_list *self, const code_token *first)
{
    uint32_t hash = 2166136261U; /* FNV-1a */
    for (const code_token *token = first; token < first + WINDOW; token++)
        hash = (hash ^ (uint8_t)kind_of(self, *token)) * 16777619U;
    return (hash >> 8) % WINDOW_HASHES;
}

void token_list_prune(token_list *self, const bool *marks)
{
    AUTO_FREE uint8_t *seen = memory_alloc(WINDOW_HASHES, 1);
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++) {
        if ((marks && marks[i]) || (kept == 0 && kind_of(self, self->tokens[i]) != 'x'))
            continue;
        self->tokens[kept] = self->tokens[i];
        if (kept + 1 >= WINDOW) {
            uint8_t *times = &seen[hash_window(self, &self->tokens[kept + 1 - WINDOW])];
            if (*times == MAX_REPEATS)
                continue;
            ++*times;
        }
        kept++;
    }
    self->count = kept;
}

void token_list_free(token_list *self)
{
    text_list_free(&self->file_names);
    buffer_free(&self->words);
    free(self->tokens);
    *self = (token_list){0};
}
