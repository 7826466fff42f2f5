#include "judged/daemon/unnamed.h"

#include <string.h>

#include "judged/build/language.h"

static bool has_line_starting(const char *text, const char *prefix)
{
    for (const char *at = text; (at = strstr(at, prefix)); at++) {
        if (at == text || at[-1] == '\n' || at[-1] == '\r')
            return true;
    }
    return false;
}

static bool holds_any(const char *text, const char *words)
{
    CLEANUP(text_list_free) text_list list = {0};
    text_list_add_words(&list, words);
    for (size_t i = 0; i < list.count; i++) {
        if (strstr(text, list.items[i]))
            return true;
    }
    return false;
}

/* Python comes before the rest, which its strings may hold. */
static const char *extension_for(const char *text)
{
    if (has_line_starting(text, "import ") || has_line_starting(text, "from torch") ||
        has_line_starting(text, "def ") || strstr(text, "    def ") || !strchr(text, '{'))
        return ".py";
    if (holds_any(text, "kernel_operator.h"))
        return ".asc";
    if (holds_any(text, "__global__ <<< cuda_runtime.h"))
        return ".cu";
    bool is_cpp = strstr(text, "extern \"C\"") && !strstr(text, "__cplusplus");
    return is_cpp || holds_any(text, "std:: <cstdint> template<") ? ".cpp" : ".c";
}

void unnamed_add(source_list *sources, const char *text, size_t size, const char *language_name)
{
    const char *start = text_without_bom(text);
    const language *named = language_name ? language_find(language_name, &(errmsg){0}) : NULL;
    const char *extension = start[strspn(start, " \t\r\n")] == '{' ? ".json"
                            : named                                ? named->extensions
                                                                   : extension_for(start);
    AUTO_FREE char *name = text_format("kernel%.*s", (int)strcspn(extension, " "), extension);
    sources_add(sources, name, text, size);
}
