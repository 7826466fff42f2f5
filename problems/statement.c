#include "problems/statement.h"

#include <cmark-gfm-core-extensions.h>
#include <string.h>
#include <unistr.h>

#include "common/file.h"
#include "common/log.h"
#include "problems/formulas.h"
#include "problems/signature.h"

enum { MAX_FILE_BYTES = 4 << 20 };

static const char small_letters[] = "abcdefghijklmnopqrstuvwxyz";

/* "zh" for statement.zh.md, and NULL for any other kind of name. The caller frees it. */
static char *translation_tag(const char *file)
{
    static const char prefix[] = "statement.";
    if (!text_starts_with(file, prefix))
        return NULL;
    const char *tag = file + strlen(prefix);
    int length = (int)strspn(tag, small_letters);
    return length && text_equal(tag + length, ".md") ? text_format("%.*s", length, tag) : NULL;
}

/* "cuda" for starter.cu, "triton" for starter_triton.py, and NULL for any other kind of name. The
 * caller frees it. */
static char *starter_language(const char *file)
{
    static const char prefix[] = "starter_";
    static const char *const by_extension[][2] = {
        {"starter.c", "c"},
        {"starter.cpp", "cpp"},
        {"starter.cu", "cuda"},
        {"starter.asc", "ascendc"},
    };
    for (size_t i = 0; i < COUNT_OF(by_extension); i++) {
        if (text_equal(file, by_extension[i][0]))
            return text_copy(by_extension[i][1]);
    }
    if (!text_starts_with(file, prefix))
        return NULL;
    const char *name = file + strlen(prefix);
    int length = (int)strspn(name, small_letters);
    bool named = length && text_among(name + length, ".py .cpp");
    return named ? text_format("%.*s", length, name) : NULL;
}

/* Adds each file in the folder for which `key_of` has a key, under `prefix` and its own name. */
static bool read_matching(const char *folder, const char *prefix, char *(*key_of)(const char *file),
                          source_list *found, errmsg *error)
{
    CLEANUP(text_list_free) text_list names = {0};
    if (file_is_folder(folder) && !file_list(folder, &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *key = key_of(names.items[i]);
        if (!key)
            continue;
        AUTO_FREE char *path = text_format("%s/%s", folder, names.items[i]);
        CLEANUP(buffer_free) buffer content = {0};
        if (!file_read(path, MAX_FILE_BYTES, &content, error))
            return false;
        AUTO_FREE char *name = text_format("%s%s", prefix, names.items[i]);
        /* Jobs do not need these files, so a wrong encoding must not stop the problem loading. */
        if (u8_check((const uint8_t *)buffer_text(&content), content.size))
            log_error("%s is left out of the problem's description: save it as UTF-8", path);
        else
            sources_add(found, name, buffer_text(&content), content.size);
    }
    return true;
}

/* A folder among them is named after a kind of device, and holds the starters that differ there. */
static bool read_starters(problem *self, errmsg *error)
{
    AUTO_FREE char *folder = text_format("%s/starters", self->folder);
    CLEANUP(text_list_free) text_list names = {0};
    if (!read_matching(folder, "", starter_language, &self->starters, error) ||
        (file_is_folder(folder) && !file_list(folder, &names, error)))
        return false;
    if (self->has_python_reference)
        signature_add_starters(self, &self->starters);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = text_format("%s/%s", folder, names.items[i]);
        AUTO_FREE char *prefix = text_format("%s/", names.items[i]);
        if (!read_matching(path, prefix, starter_language, &self->starters, error))
            return false;
    }
    return true;
}

bool statement_load(problem *self, errmsg *error)
{
    AUTO_FREE char *path = text_format("%s/statement.md", self->folder);
    bool is_unwritten = self->has_python_reference && !file_exists(path);
    if (is_unwritten) {
        AUTO_FREE char *signature = signature_in_c(self);
        buffer_printf(&self->statement, "# %s\n\n```c\n%s\n```\n", self->title, signature);
    }
    return (is_unwritten || file_read(path, MAX_FILE_BYTES, &self->statement, error)) &&
           read_matching(self->folder, "", translation_tag, &self->translations, error) &&
           read_starters(self, error);
}

/* Without CMARK_OPT_UNSAFE, raw HTML and links to scripts are left out. The caller frees it. */
static char *render(const char *markdown)
{
    static const char *const extensions[] = {"table", "strikethrough"};
    cmark_gfm_core_extensions_ensure_registered();
    cmark_parser *parser = cmark_parser_new(CMARK_OPT_DEFAULT);
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(extensions[i]));
    AUTO_FREE char *hidden = formulas_hide(markdown);
    cmark_parser_feed(parser, hidden, strlen(hidden));
    cmark_node *document = cmark_parser_finish(parser);
    AUTO_FREE char *html =
        cmark_render_html(document, CMARK_OPT_DEFAULT, cmark_parser_get_syntax_extensions(parser));
    cmark_node_free(document);
    cmark_parser_free(parser);
    return formulas_restore(html);
}

static void add_statement(cJSON *object, const char *markdown)
{
    AUTO_FREE char *html = render(markdown);
    json_add_text(object, "statement", markdown);
    json_add_text(object, "statement_html", html);
}

static cJSON *describe_translation(const problem *self, const char *markdown, bool in_full)
{
    cJSON *object = cJSON_CreateObject();
    AUTO_FREE char *title =
        text_starts_with(markdown, "# ")
            ? text_format("%.*s", (int)strcspn(markdown + 2, "\r\n"), markdown + 2)
            : text_copy(self->title);
    json_add_text(object, "title", title);
    if (in_full)
        add_statement(object, markdown);
    return object;
}

/* One for a kind of device goes under the `devices` of its language's general starter. */
static void describe_starter(const source_file *file, cJSON *starters)
{
    const char *name = basename(file->name);
    AUTO_FREE char *language = starter_language(name);
    AUTO_FREE char *kind = text_format("%.*s", (int)strcspn(file->name, "/"), file->name);
    cJSON *general = cJSON_GetObjectItemCaseSensitive(starters, language);
    cJSON *starter =
        name != file->name && general
            ? cJSON_AddObjectToObject(cJSON_GetObjectItem(general, "devices")
                                          ?: cJSON_AddObjectToObject(general, "devices"),
                                      kind)
            : cJSON_AddObjectToObject(starters, language);
    json_add_text(starter, "file", name);
    json_add_text(starter, "source", text_without_bom(file->bytes));
}

void statement_describe(const problem *self, bool in_full, cJSON *description)
{
    cJSON *translations = cJSON_AddObjectToObject(description, "translations");
    for (size_t i = 0; i < self->translations.count; i++) {
        const source_file *file = &self->translations.files[i];
        AUTO_FREE char *tag = translation_tag(file->name);
        cJSON_AddItemToObject(translations, tag,
                              describe_translation(self, text_without_bom(file->bytes), in_full));
    }
    if (!in_full)
        return;
    add_statement(description, text_without_bom(buffer_text(&self->statement)));
    cJSON *starters = cJSON_AddObjectToObject(description, "starters");
    for (size_t i = 0; i < self->starters.count; i++)
        describe_starter(&self->starters.files[i], starters);
}
