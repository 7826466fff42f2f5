/* Preprocessed C++ as a list of tokens that can be replaced, and written out on the same lines. */
#pragma once

#include <stdio.h>

#include "common/text.h"

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_STRING, TOKEN_NUMBER, TOKEN_SIGN } token_kind;

/* A sign is one character: `>>` is two. */
typedef struct token {
    const char *text;
    int length;
    token_kind kind;
    bool in_system_header;
    struct token *partner; /* of an opening bracket that is closed */
    char *replacement;
} token;

/* The list points into `source`. It ends in a TOKEN_END, and so does each side of it for three
 * tokens more, so that looking ahead or behind needs no test. It lasts until the program ends. */
token *tokens_read(const char *source);

void tokens_write(const char *source, const token *first, FILE *output);

bool token_is(const token *self, const char *text);

/* The next token that is not inside this one's brackets. */
token *token_after(token *self);

void token_replace(token *self, const char *format, ...) PRINTF_LIKE(2);

/* Removes `first` up to but not including `end`, and returns their text on one line. */
char *tokens_take(token *first, const token *end);
void tokens_remove(token *first, const token *end);
