#include "webapi/http/pages.h"

#include <string.h>

#include "common/digest.h"
#include "common/file.h"

enum { MAX_FILE_BYTES = 4 << 20 };

/* Only our own files run, and they can reach only this server. With trusted types no text can be
 * parsed as markup at all, but for statements, whose HTML the server made. */
static const char policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "font-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types statement";

typedef struct {
    char *name; /* below the folder */
    const char *type;
    buffer content;
    char *etag;
} page_file;

/* Read once and shared by all replies. A request's path is only ever compared with these names, and
 * slow readers, who need no token, hold no copies. */
static page_file *files;
static size_t file_count;

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
        {".woff2", "font/woff2"},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (text_ends_with(name, types[i][0]))
            return types[i][1];
    }
    return NULL;
}

static bool load_file(const char *path, const char *name, errmsg *error)
{
    CLEANUP(buffer_free) buffer content = {0};
    if (!file_read(path, MAX_FILE_BYTES, &content, error))
        return false;
    digest_text tag = digest_of(content.data, content.size);
    files = memory_resize(files, file_count + 1, sizeof *files);
    files[file_count++] =
        (page_file){text_copy(name), type_of(name), content, text_format("\"%s\"", tag.hex)};
    content = (buffer){0};
    return true;
}

/* `prefix` is empty, or a folder's name and a slash. */
static bool load_folder(const char *prefix, errmsg *error)
{
    AUTO_FREE char *folder = text_format("%s/pages/%s", file_home(), prefix);
    CLEANUP(text_list_free) text_list names = {0};
    bool loaded = file_list(folder, &names, error);
    for (size_t i = 0; loaded && i < names.count; i++) {
        AUTO_FREE char *path = text_format("%s%s", folder, names.items[i]);
        bool is_folder = file_is_folder(path);
        AUTO_FREE char *name = text_format("%s%s%s", prefix, names.items[i], is_folder ? "/" : "");
        if (is_folder)
            loaded = load_folder(name, error);
        else if (type_of(name))
            loaded = load_file(path, name, error);
    }
    return loaded;
}

static bool load_once(errmsg *error)
{
    if (file_count || load_folder("", error))
        return true;
    while (file_count) {
        page_file *file = &files[--file_count];
        free(file->name);
        free(file->etag);
        buffer_free(&file->content);
    }
    return false;
}

void pages_reply_file(exchange *call, const char *name)
{
    errmsg error;
    if (!load_once(&error))
        return reply_failure(call, &error);
    size_t found = 0;
    while (found < file_count && !text_equal(files[found].name, name))
        found++;
    if (found == file_count)
        return reply_error(call, 404, "the pages have no file %.200s", name);

    const page_file *file = &files[found];
    const char *cached = exchange_header(call, "If-None-Match");
    /* The library sends no body with a 304, and the length that it gives must be the file's. */
    reply_lasting(call, cached && strstr(cached, file->etag) ? 304 : 200, file->type,
                  buffer_text(&file->content), file->content.size);
    reply_add_header(call, "Cache-Control", "no-cache");
    reply_add_header(call, "ETag", file->etag);
    reply_add_header(call, "Content-Security-Policy", policy);
    reply_add_header(call, "Referrer-Policy", "no-referrer");
}

bool pages_offer(exchange *call)
{
    const char *accepted = exchange_header(call, "Accept");
    if (!accepted || !strstr(accepted, "text/html"))
        return false;
    pages_reply_file(call, "index.html");
    reply_add_header(call, "Vary", "Accept");
    return true;
}
