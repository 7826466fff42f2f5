#include "problems/formulas.h"

#include <cmark-gfm.h>
#include <ctype.h>
#include <sodium.h>
#include <string.h>

#include "common/memory.h"
#include "common/text.h"

/* A link's address is the scheme, the number of dollar signs, and the TeX in hexadecimal. */
#define SCHEME "kjudge-tex:"

/* Where the formula that opens with `signs` dollar signs before `start` closes, or NULL. The prices
 * in "$5 and $6" are no formula: one with single signs has a space inside both or neither. */
static const char *formula_end(const char *start, const char *limit, size_t signs)
{
    const char *at = start;
    for (; at < limit && *at != '$'; at += *at == '\\' ? 2 : 1) {
        if (*at == '`' || (signs == 1 && text_starts_with(at, "\n\n")))
            return NULL;
    }
    if (at == start || at + signs > limit || at[signs - 1] != '$')
        return NULL;
    bool is_balanced = !isspace((unsigned char)*start) == !isspace((unsigned char)at[-1]);
    return signs == 2 || (is_balanced && !isdigit((unsigned char)at[1])) ? at : NULL;
}

/* Past the code span that opens at `start`, or past its backticks if nothing closes it. */
static const char *skip_code(const char *start, const char *limit)
{
    size_t ticks = strspn(start, "`");
    for (const char *at = start + ticks; at < limit && !text_starts_with(at, "\n\n");) {
        size_t run = strspn(at, "`");
        at += run ? run : 1;
        if (run == ticks)
            return at;
    }
    return start + ticks;
}

static void hide_in_prose(const char *at, const char *limit, buffer *hidden)
{
    while (at < limit) {
        size_t signs = *at != '$' ? 0 : at[1] == '$' ? 2 : 1;
        const char *end = signs ? formula_end(at + signs, limit, signs) : NULL;
        if (end) {
            size_t length = (size_t)(end - at) - signs;
            AUTO_FREE char *digits = memory_alloc(2 * length + 1, 1);
            sodium_bin2hex(digits, 2 * length + 1, (const uint8_t *)at + signs, length);
            buffer_printf(hidden, "<" SCHEME "%zu%s>", signs, digits);
            at = end + signs;
            continue;
        }
        const char *next = *at == '`'                      ? skip_code(at, limit)
                           : *at == '\\' && at + 1 < limit ? at + 2
                                                           : at + (signs ? signs : 1);
        buffer_append(hidden, at, (size_t)(next - at));
        at = next;
    }
}

static const char *skip_lines(const char *at, int count)
{
    for (; count > 0 && *at; count--) {
        at += strcspn(at, "\r\n");
        at += text_starts_with(at, "\r\n") ? 2 : *at != '\0';
    }
    return at;
}

char *formulas_hide(const char *markdown)
{
    buffer hidden = {0};
    buffer_append(&hidden, "", 0);
    cmark_node *document = cmark_parse_document(markdown, strlen(markdown), CMARK_OPT_DEFAULT);
    cmark_iter *walk = cmark_iter_new(document);
    const char *at = markdown;
    for (int line = 1; cmark_iter_next(walk) != CMARK_EVENT_DONE;) {
        cmark_node *node = cmark_iter_get_node(walk);
        if (cmark_node_get_type(node) != CMARK_NODE_CODE_BLOCK)
            continue;
        int first = cmark_node_get_start_line(node), after = cmark_node_get_end_line(node) + 1;
        const char *code = skip_lines(at, first - line);
        hide_in_prose(at, code, &hidden);
        at = skip_lines(code, after - (first > line ? first : line));
        buffer_append(&hidden, code, (size_t)(at - code));
        line = after;
    }
    hide_in_prose(at, at + strlen(at), &hidden);
    cmark_iter_free(walk);
    cmark_node_free(document);
    return hidden.data;
}

static void add_escaped(buffer *html, const char *digits, size_t count)
{
    AUTO_FREE uint8_t *tex = memory_alloc(count / 2 + 1, 1);
    sodium_hex2bin(tex, count / 2, digits, count, NULL, NULL, NULL);
    for (const uint8_t *at = tex; *at; at++) {
        const char *entity = *at == '<'   ? "&lt;"
                             : *at == '>' ? "&gt;"
                             : *at == '&' ? "&amp;"
                                          : NULL;
        buffer_append(html, entity ? entity : (const char *)at, entity ? strlen(entity) : 1);
    }
}

char *formulas_restore(const char *html)
{
    static const char opening[] = "<a href=\"" SCHEME, closing[] = "</a>";
    buffer restored = {0};
    for (const char *link, *end; (link = strstr(html, opening)) && (end = strstr(link, closing));
         html = end + strlen(closing)) {
        const char *signs = link + strlen(opening);
        buffer_append(&restored, html, (size_t)(link - html));
        buffer_printf(&restored, "<span class=\"math%s\">", *signs == '2' ? " display" : "");
        add_escaped(&restored, signs + 1, strspn(signs + 1, "0123456789abcdef"));
        buffer_printf(&restored, "</span>");
    }
    buffer_printf(&restored, "%s", html);
    return restored.data;
}
