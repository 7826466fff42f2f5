#include "judged/build/dialect.h"

#include <ctype.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

/* How far before "c" the word "target" may stand. */
enum { TARGET_REACH = 32 };

/* Past the string that starts at `at`, whose quotes are `width` characters wide. */
static char *skip_string(char *at, size_t width)
{
    const char *quotes = at;
    for (at += width; *at && strncmp(at, quotes, width) != 0; at++) {
        if (*at == '\n' && width == 1)
            return at;
        at += *at == '\\' && at[1];
    }
    return *at ? at + width : at;
}

/* A copy with blanks for its comments, and for every string but a word. */
static char *code_of(const source_file *file)
{
    char *code = text_copy(text_without_bom(file->bytes));
    for (char *at = code; *(at += strcspn(at, "#'\""));) {
        bool is_long = at[1] == at[0] && at[2] == at[0];
        char *end = *at == '#' ? at + strcspn(at, "\r\n") : skip_string(at, is_long ? 3 : 1);
        if (*at == '#' || is_long || memchr(at, ' ', (size_t)(end - at)))
            memset(at, ' ', (size_t)(end - at));
        at = end;
    }
    return code;
}

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool imports(char *statement, const char *library)
{
    statement += strspn(statement, " \t");
    bool is_from = text_starts_with(statement, "from ");
    if (!is_from && !text_starts_with(statement, "import "))
        return false;
    for (char *rest = strchr(statement, ' '), *module; (module = strsep(&rest, ","));) {
        module += strspn(module, " \t");
        if (text_starts_with(module, library) && !is_word_character(module[strlen(library)]))
            return true;
        rest = is_from ? NULL : rest;
    }
    return false;
}

static bool imports_tilelang(char *statement)
{
    return imports(statement, "tilelang");
}

static bool imports_triton(char *statement)
{
    return imports(statement, "triton");
}

static bool names_c_target(char *statement)
{
    for (const char *at = statement; (at = strpbrk(at, "'\"")); at++) {
        if (at[1] != 'c' || at[2] != at[0])
            continue;
        char before[TARGET_REACH + 1] = "";
        size_t length = at - statement < TARGET_REACH ? (size_t)(at - statement) : TARGET_REACH;
        memcpy(before, at - length, length);
        if (strcasestr(before, "target"))
            return true;
    }
    return false;
}

static bool any_statement(const source_list *sources, bool (*holds)(char *statement))
{
    for (size_t i = 0; i < sources->count; i++) {
        if (sources->count > 1 && !text_ends_with(sources->files[i].name, ".py"))
            continue;
        AUTO_FREE char *code = code_of(&sources->files[i]);
        for (char *rest = code, *statement; (statement = strsep(&rest, "\r\n;"));) {
            if (holds(statement))
                return true;
        }
    }
    return false;
}

const char *dialect_of(const source_list *sources)
{
    if (any_statement(sources, imports_tilelang))
        return "tilelang";
    return any_statement(sources, imports_triton) ? "triton" : "pytorch";
}

static bool passes_cuda_sources(char *statement)
{
    const char *at = strstr(statement, "cuda_sources");
    if (!at)
        return false;
    at += strlen("cuda_sources");
    at += strspn(at, " \t=");
    return !text_starts_with(at, "None") && !text_starts_with(at, "[]");
}

/* A comment at the start of a line may tell of a kernel that is not there. */
static bool has_kernel(const source_file *file)
{
    for (const char *line = file->bytes; *line;) {
        line += strspn(line, " \t\r\n");
        size_t length = strcspn(line, "\r\n");
        bool is_comment = *line == '#' && !isalpha((unsigned char)line[1]);
        if (!is_comment && memmem(line, length, "__global__", strlen("__global__")))
            return true;
        line += length;
    }
    return false;
}

bool dialect_holds_cuda(const source_list *sources)
{
    for (size_t i = 0; i < sources->count; i++) {
        if (has_kernel(&sources->files[i]))
            return true;
    }
    return any_statement(sources, passes_cuda_sources);
}

bool dialect_loads_extension(const source_file *file)
{
    AUTO_FREE char *code = code_of(file);
    return strstr(code, "cpp_extension") && (strstr(code, "load(") || strstr(code, "load_inline("));
}

bool dialect_targets_c(const source_list *sources)
{
    return any_statement(sources, names_c_target);
}
