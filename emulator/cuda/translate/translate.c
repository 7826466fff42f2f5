/* A filter that turns preprocessed CUDA into plain C++ for the emulator's headers. Whatever it
 * cannot make sense of stays as it is, for the compiler to report.
 *
 *   __global__ void k(int n) { BODY }     void k(int n) { defer("k", [=]() mutable { BODY }); }
 *   k<<<grid, block>>>(n)                 k(n), launch(grid, block)
 *   __shared__ float s[8];                typedef float T[8]; static T &s = shared<T>("s");
 *   asm("..." : "=f"(y) : "l"(p))         ptx("...", ptx_output(y), ptx_input(p))
 *   tile.load<4>(p)                       tile.template load<4>(p)
 *
 * So a launch is an ordinary call, with C++'s own overloading, deduction and default arguments. */
#include <string.h>

#include "common/memory.h"
#include "emulator/cuda/translate/tokens.h"

static bool is_three(const token *at, const char *sign)
{
    return token_is(at, sign) && token_is(at + 1, sign) && token_is(at + 2, sign);
}

static bool is_group(const token *at)
{
    return token_is(at, "(") && at->partner;
}

static bool ends_statement(const token *at)
{
    return at->kind == TOKEN_END || token_is(at, ";") || token_is(at, "}");
}

/* Each of these returns the last token that it has dealt with. */

static token *translate_launch(token *opening)
{
    token *closing = opening + 3;
    while (!ends_statement(closing) && !(is_three(closing, ">") && is_group(closing + 3)))
        closing = token_after(closing);
    if (ends_statement(closing))
        return closing - 1;
    AUTO_FREE char *configuration = tokens_take(opening + 3, closing);
    tokens_remove(opening, closing + 3);
    token_replace(closing[3].partner, "), ::kjemu::launch(%s)", configuration);
    return closing + 3;
}

static token *second_argument(token *function)
{
    token *at = function + 2;
    while (!ends_statement(at) && !token_is(at, ","))
        at = token_after(at);
    return at + 1;
}

static token *drop_void_cast(token *function, token *cast)
{
    if (!is_group(function + 1))
        return function;
    if (is_group(cast) && token_is(cast->partner - 1, "*")) {
        tokens_remove(cast, cast->partner + 1);
    } else if (token_is(cast, "reinterpret_cast")) {
        token *operand = cast + 1;
        while (operand < function[1].partner && !is_group(operand))
            operand++;
        tokens_remove(cast, operand);
    }
    return function;
}

/* Each operand is a constraint and an expression in brackets. What else follows the code goes. */
static void translate_operands(token *first, const token *end)
{
    for (token *at = first; at < end; at = token_after(at)) {
        const token *constraint = at;
        for (; at->kind == TOKEN_STRING && at[1].kind == TOKEN_STRING; at++)
            tokens_remove(at, at + 1);
        if (at->kind != TOKEN_STRING || !is_group(at + 1)) {
            tokens_remove(at, token_after(at));
            continue;
        }
        token_replace(at, ", ::kjemu::ptx_%s",
                      constraint->text[1] == '='   ? "output"
                      : constraint->text[1] == '+' ? "update"
                                                   : "input");
        at++;
    }
}

static token *translate_assembly(token *keyword)
{
    token *opening = keyword + 1;
    while (opening->kind == TOKEN_WORD)
        opening++;
    if (!is_group(opening))
        return opening - 1;
    token *after_code = opening + 1;
    bool is_empty = true;
    for (; after_code->kind == TOKEN_STRING; after_code++)
        is_empty &= token_is(after_code, "\"\"");
    /* An empty one only holds the compiler back. */
    tokens_remove(keyword, is_empty ? opening->partner + 1 : opening);
    if (!is_empty) {
        token_replace(keyword, "::kjemu::ptx");
        translate_operands(after_code, opening->partner);
    }
    return opening->partner;
}

/* Removes what cannot stand in a typedef, and returns whether `extern` was among it. Shared
 * variables start on a page, which meets any alignment. */
static bool remove_storage(token *first, const token *end)
{
    bool is_extern = false;
    for (token *at = first; at < end; at = token_after(at)) {
        is_extern |= token_is(at, "extern");
        if (token_is(at, "extern") || token_is(at, "static") || at->kind == TOKEN_STRING)
            tokens_remove(at, at + 1);
        bool is_of_type = token_is(at - 1, "struct") || token_is(at - 1, "union");
        if ((token_is(at, "alignas") || token_is(at, "__attribute__")) && is_group(at + 1) &&
            !is_of_type)
            tokens_remove(at, at[1].partner + 1);
    }
    return is_extern;
}

/* A declarator's name is its last word outside brackets, or inside those of `(*name)`. Moves `at`
 * to the comma or semicolon that ends it. */
static token *find_name(token **at, const token *end)
{
    token *name = NULL;
    for (int angles = 0; *at < end && (angles || !token_is(*at, ",")); *at = token_after(*at)) {
        token *each = *at;
        if (token_is(each, "<") && each[-1].kind == TOKEN_WORD && !token_is(each + 1, "<"))
            angles++;
        else if (token_is(each, ">") && angles)
            angles--;
        else if (token_is(each, "{"))
            name = NULL;
        else if (is_group(each) && token_is(each + 1, "*"))
            name = each->partner - 1;
        else if (each->kind == TOKEN_WORD && !each->replacement)
            name = each;
    }
    return name;
}

static token *translate_shared(token *keyword)
{
    token *first = keyword, *end = keyword;
    while (!ends_statement(first - 1) && !token_is(first - 1, "{"))
        first--;
    while (!ends_statement(end))
        end = token_after(end);
    if (!token_is(end, ";"))
        return end - 1;
    bool is_dynamic = remove_storage(first, end);
    token_replace(keyword, "typedef");
    CLEANUP(buffer_free) buffer references = {0};
    for (token *at = keyword + 1; at < end; at++) {
        token *name = find_name(&at, end);
        if (!name)
            continue;
        AUTO_FREE char *own = tokens_take(name, name + 1);
        token_replace(name, "kjemu_type_of_%s", own);
        /* Unused: it has the compiler refuse, in plain words, a size that is not constant. */
        if (!is_dynamic)
            buffer_printf(&references, " static %s shared_variable_%s;", name->replacement, own);
        buffer_printf(&references, " static %s &%s = ::kjemu::%s_shared<%s>(\"__shared__ %s\");",
                      name->replacement, own, is_dynamic ? "dynamic" : "static", name->replacement,
                      own);
    }
    token_replace(end, ";%s", buffer_text(&references));
    /* An anonymous union, on which nvcc ignores the keyword with a warning. */
    if (references.size == 0)
        token_replace(keyword, "__shared__");
    return end;
}

/* `first` is either of __global__ and __launch_bounds__, which come in any order. */
static token *translate_kernel(token *first)
{
    AUTO_FREE char *bounds = NULL;
    token *at = first;
    for (; !ends_statement(at) && !token_is(at, "{"); at = token_after(at)) {
        /* Attributes belong to its address, so there must be no inlined or specialised copy. */
        if (token_is(at, "__global__"))
            token_replace(at, "__attribute__((noipa))");
        if (token_is(at, "__launch_bounds__") && is_group(at + 1)) {
            free(bounds);
            bounds = tokens_take(at + 1, at[1].partner + 1);
            tokens_remove(at, at + 1);
        }
    }
    if (at->partner) {
        token_replace(
            at, "{ ::kjemu::defer(__func__, ::kjemu::launch_bounds%s, [=]() mutable -> void {",
            bounds ? bounds : "()");
        token_replace(at->partner, "}); }");
    }
    return at - 1;
}

/* The names of the source's own function templates. */
static const token **templates;
static size_t template_count;

/* The `>` that closes a `<`, or NULL where that looks like a comparison. */
static token *closing_angle(token *opening)
{
    int depth = 0;
    for (token *at = opening; !ends_statement(at) && !token_is(at, ")"); at = token_after(at)) {
        depth += token_is(at, "<") - token_is(at, ">");
        if (depth == 0)
            return at;
        if (depth == 1 && (token_is(at, "&") || token_is(at, "|") || token_is(at, "?")))
            break;
    }
    return NULL;
}

static void note_template(token *keyword)
{
    token *at = closing_angle(keyword + 1);
    for (; at && !ends_statement(at) && !token_is(at, "{"); at = token_after(at)) {
        if (at->kind == TOKEN_WORD && is_group(at + 1)) {
            templates = memory_resize(templates, template_count + 1, sizeof(token *));
            templates[template_count++] = at;
        }
    }
}

static bool is_template(const token *name)
{
    for (size_t i = 0; i < template_count; i++)
        if (templates[i]->length == name->length &&
            memcmp(templates[i]->text, name->text, name->length) == 0)
            return true;
    return false;
}

/* The keyword is allowed where it is not needed, except in the declaration of a specialisation. */
static bool is_in_template_head(const token *at)
{
    while (!ends_statement(at - 1) && !token_is(at - 1, "{"))
        at--;
    return token_is(at, "template") || token_is(at, "extern") || token_is(at, "friend");
}

/* nvcc does not ask for the keyword in `a.template f<N>()`, and GCC does. */
static void mark_member_template(token *name)
{
    bool is_member =
        token_is(name - 1, ".") || (token_is(name - 1, ">") && token_is(name - 2, "-"));
    /* After a space, as in `return ::f`, it is the global scope, where GCC refuses the keyword. */
    bool is_scoped = token_is(name - 1, ":") && token_is(name - 2, ":") &&
                     (token_is(name - 3, ">") || name[-3].kind == TOKEN_WORD) &&
                     name[-3].text + name[-3].length == name[-2].text;
    if (!(is_member || is_scoped) || !is_template(name) || is_in_template_head(name))
        return;
    const token *closing = closing_angle(name + 1);
    if (closing && is_group(closing + 1))
        token_replace(name, "template %.*s", name->length, name->text);
}

static token *translate(token *at)
{
    if (is_three(at, "<") && !token_is(at - 1, "operator"))
        return translate_launch(at);
    if (at->kind != TOKEN_WORD)
        return at;
    if (token_is(at, "__global__") || token_is(at, "__launch_bounds__"))
        return translate_kernel(at);
    if (token_is(at, "__shared__"))
        return translate_shared(at);
    /* The C library spells its own with underscores, and NVIDIA's headers do not. */
    if (token_is(at, "asm"))
        return translate_assembly(at);
    if (at->in_system_header)
        return at;
    if (token_is(at, "template") && token_is(at + 1, "<"))
        note_template(at);
    else if (token_is(at + 1, "<") && !token_is(at + 2, "<"))
        mark_member_template(at);
    if (token_is(at, "__asm") || token_is(at, "__asm__"))
        return translate_assembly(at);
    if (token_is(at, "cudaLaunchKernel"))
        return drop_void_cast(at, at + 2);
    return token_is(at, "cudaLaunchKernelExC") ? drop_void_cast(at, second_argument(at)) : at;
}

int main(void)
{
    /* The preprocessor leaves no NUL, so this reads to the end. */
    AUTO_FREE char *source = NULL;
    if (getdelim(&source, &(size_t){0}, '\0', stdin) < 0) {
        perror("translate: error: cannot read the source");
        return 1;
    }
    token *first = tokens_read(source);
    for (token *at = first; at->kind != TOKEN_END; at++)
        at = translate(at);
    tokens_write(source, first, stdout);
    return fflush(stdout) != 0 || ferror(stdout);
}
