/* Source code as the tokens that the detector compares. Comments, layout and the contents of
 * strings are gone, so that Python and CUDA read alike, and the detector is given no byte of a
 * user's but the letters of their names. */
#pragma once

#include <stdint.h>

#include "common/text.h"

/* Some 5,000 lines. The rest of a longer submission is not compared. */
enum { LEXER_MAX_TOKENS = 50000 };

typedef struct {
    uint32_t word; /* its offset in `words` */
    uint32_t file, line;
} code_token;

/* Starts as {0}. */
typedef struct {
    text_list file_names;
    buffer words; /* each ends in a newline */
    code_token *tokens;
    size_t count;
} token_list;

void lexer_add_file(token_list *self, const char *name, const void *bytes, size_t size);

/* Takes out the marked tokens, if `marks` is not NULL; what would not begin a run of the detector's
 * at the start; and repeats, on which its time would grow with the square of the length. */
void token_list_prune(token_list *self, const bool *marks);
void token_list_free(token_list *self);
