#include "cli/output/html.h"

#include <fcntl.h>
#include <libgen.h>
#include <sodium.h>
#include <string.h>

#include "common/base64.h"
#include "common/file.h"
#include "judged/build/language.h"

enum { MAX_FILE_BYTES = 4 << 20 };

static const char entry_module[] = "standalone.js";

static bool read_page_file(const char *name, buffer *content, errmsg *error)
{
    AUTO_FREE char *path = text_format("%s/pages/%s", file_home(), name);
    return file_read(path, MAX_FILE_BYTES, content, error);
}

/* Adds the module, and all that it imports, to an import map. Nothing is relative to a data: URL,
 * so each './name.js' becomes the bare 'name.js' that the map knows. */
static bool add_module(cJSON *imports, const char *name, errmsg *error)
{
    static const char relative[] = " from './";
    if (json_get(imports, name))
        return true;
    cJSON *address = cJSON_AddStringToObject(imports, name, "");
    CLEANUP(buffer_free) buffer source = {0}, module = {0};
    if (!read_page_file(name, &source, error))
        return false;
    const char *rest = buffer_text(&source);
    for (const char *found; (found = strstr(rest, relative));) {
        buffer_printf(&module, "%.*s from '", (int)(found - rest), rest);
        rest = found + strlen(relative);
        AUTO_FREE char *imported = text_format("%.*s", (int)strcspn(rest, "'"), rest);
        if (!add_module(imports, imported, error))
            return false;
    }
    buffer_printf(&module, "%s", rest);
    AUTO_FREE char *encoded = base64_encode(module.data, module.size);
    AUTO_FREE char *url = text_format("data:text/javascript;base64,%s", encoded);
    cJSON_SetValuestring(address, url);
    return true;
}

/* By which the file's policy admits an inline script or style. The caller frees it. */
static char *policy_hash(const char *text)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, (const uint8_t *)text, strlen(text));
    return base64_encode(digest, sizeof digest);
}

/* With no '<' left, nothing that a kernel or compiler printed can end the element. */
static void add_report(buffer *page, const cJSON *report)
{
    AUTO_FREE char *json = json_print(report);
    buffer_printf(page, "<script type=\"application/json\" id=\"report\">");
    for (char *rest = json; rest;) {
        const char *piece = strsep(&rest, "<");
        buffer_append(page, piece, strlen(piece));
        if (rest)
            buffer_append(page, "\\u003c", strlen("\\u003c"));
    }
    buffer_printf(page, "</script>\n");
}

static bool compose(buffer *page, const cJSON *report, errmsg *error)
{
    CLEANUP(buffer_free) buffer style = {0};
    AUTO_JSON cJSON *map = cJSON_CreateObject();
    if (!read_page_file("base.css", &style, error) ||
        !read_page_file("report.css", &style, error) ||
        !add_module(cJSON_AddObjectToObject(map, "imports"), entry_module, error))
        return false;
    AUTO_FREE char *imports = json_print(map);
    AUTO_FREE char *start = text_format("import '%s';", entry_module);
    AUTO_FREE char *style_hash = policy_hash(style.data);
    AUTO_FREE char *imports_hash = policy_hash(imports);
    AUTO_FREE char *start_hash = policy_hash(start);
    buffer_printf(page,
                  "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                  "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                  "style-src 'sha256-%s'; script-src data: 'sha256-%s' 'sha256-%s'; "
                  "base-uri 'none'; require-trusted-types-for 'script'\">\n"
                  "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                  "<title>kjudge</title>\n<style>%s</style>\n",
                  style_hash, imports_hash, start_hash, style.data);
    add_report(page, report);
    buffer_printf(page,
                  "<script type=\"importmap\">%s</script>\n<script type=\"module\">%s</script>\n"
                  "<body><noscript>This report needs JavaScript.</noscript></body>\n</html>\n",
                  imports, start);
    return true;
}

bool html_check_path(const char *path, errmsg *error)
{
    if (language_of_file(path) || language_is_header(path))
        return FAIL(error, "--html would overwrite %s, which is named like a source file", path);
    if (!*path || file_is_folder(path))
        return FAIL(error, "--html needs the name of a file, and '%s' is not one", path);
    AUTO_FREE char *copy = text_copy(path);
    return access(file_exists(path) ? path : dirname(copy), W_OK) == 0 ||
           FAIL(error, "cannot write %s: %m", path);
}

bool html_write(const char *path, const cJSON *report, errmsg *error)
{
    CLEANUP(buffer_free) buffer page = {0};
    if (!compose(&page, report, error))
        return false;
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return (fd >= 0 && file_write_fd(fd, page.data, page.size)) ||
           FAIL(error, "cannot write %s: %m", path);
}
