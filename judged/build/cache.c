#include "judged/build/cache.h"

#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <sys/stat.h>

#include "common/digest.h"
#include "common/file.h"
#include "config.h"
#include "judged/device/cores.h"

/* A key has one place, by its first two digits, and takes it from whatever was there. So the cache
 * never holds more than 256 builds, and needs no sweeping. An entry is the key, the size of the
 * log, the log, the library, and a digest of all that. So it needs no sync and no lock: one that is
 * torn is a miss. */
enum { PLACE_DIGITS = 2, MAX_ENTRY_BYTES = 4 << 20 };

static void hash_text(crypto_generichash_state *hash, const char *text)
{
    crypto_generichash_update(hash, (const uint8_t *)text, strlen(text) + 1);
}

static void hash_words(crypto_generichash_state *hash, const text_list *words)
{
    for (size_t i = 0; i < words->count; i++)
        hash_text(hash, words->items[i]);
    hash_text(hash, "");
}

static void hash_files(crypto_generichash_state *hash, const source_list *sources)
{
    for (const source_file *file = sources->files; file < sources->files + sources->count; file++) {
        AUTO_FREE char *head = text_format("%zu %s", file->size, file->name);
        hash_text(hash, head);
        crypto_generichash_update(hash, (const uint8_t *)file->bytes, file->size);
    }
    hash_text(hash, "");
}

char *build_cache_key(const compile_order *order)
{
    const toolchain *tools = order->tools;
    struct stat compiler = {0};
    stat(tools->command.items[0], &compiler);
    const job_limits *limits = &order->rules->limits;
    /* One home folder may serve many kinds of host. */
    AUTO_FREE char *host = text_format(
        "%s %s %jd %jd %g %g %g %g %g", PACKAGE_VERSION, cores_model(), (intmax_t)compiler.st_size,
        (intmax_t)compiler.st_mtime, limits->compile_s, limits->compile_memory_bytes,
        limits->disk_bytes, limits->output_bytes, limits->threads);
    crypto_generichash_state hash;
    uint8_t digest[crypto_generichash_BYTES];
    char hex[2 * sizeof digest + 1];
    crypto_generichash_init(&hash, NULL, 0, sizeof digest);
    hash_text(&hash, host);
    hash_text(&hash, order->language->name);
    hash_words(&hash, &tools->command);
    hash_words(&hash, &tools->libraries);
    hash_words(&hash, &tools->view.environment);
    hash_files(&hash, &tools->own_files);
    hash_files(&hash, order->sources);
    crypto_generichash_final(&hash, digest, sizeof digest);
    return text_copy(sodium_bin2hex(hex, sizeof hex, digest, sizeof digest));
}

static char *place_for(const char *key)
{
    errmsg ignored;
    AUTO_FREE char *cache = file_cache_folder(&ignored);
    AUTO_FREE char *folder = cache ? text_format("%s/builds", cache) : NULL;
    return folder && file_make_folders(folder, 0700, &ignored)
               ? text_format("%s/%.*s", folder, PLACE_DIGITS, key)
               : NULL;
}

static bool recall(const char *place, const char *key, buffer *library, buffer *log)
{
    CLEANUP(buffer_free) buffer entry = {0};
    size_t log_size, head = strlen(key) + sizeof log_size;
    if (!file_read(place, MAX_ENTRY_BYTES, &entry, &(errmsg){0}) ||
        entry.size < head + sizeof(digest_text) || !text_starts_with(entry.data, key))
        return false;
    entry.size -= sizeof(digest_text);
    if (!text_equal(entry.data + entry.size, digest_of(entry.data, entry.size).hex))
        return false;
    memcpy(&log_size, entry.data + strlen(key), sizeof log_size);
    if (log_size >= entry.size - head)
        return false;
    buffer_append(log, entry.data + head, log_size);
    buffer_append(library, entry.data + head + log_size, entry.size - head - log_size);
    return true;
}

static void keep(const char *place, const char *key, const buffer *library, const buffer *log)
{
    CLEANUP(buffer_free) buffer entry = {0};
    buffer_append(&entry, key, strlen(key));
    buffer_append(&entry, &log->size, sizeof log->size);
    buffer_append(&entry, log->data, log->size);
    buffer_append(&entry, library->data, library->size);
    buffer_append(&entry, digest_of(entry.data, entry.size).hex, sizeof(digest_text));
    if (entry.size > MAX_ENTRY_BYTES)
        return;
    unlink(place);
    AUTO_CLOSE int fd = open(place, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd >= 0)
        file_write_fd(fd, entry.data, entry.size);
}

bool build_cache_library(const compile_order *order, buffer *library, buffer *log, outcome *result)
{
    /* Outside the sandbox a source can include files that the key knows nothing of. */
    if (order->rules->unconfined || order->rules->builds_afresh)
        return compile_library(order, library, log, result);
    AUTO_FREE char *key = build_cache_key(order);
    AUTO_FREE char *place = place_for(key);
    if (place && recall(place, key, library, log))
        return true;
    CLEANUP(buffer_free) buffer said = {0};
    bool built = compile_library(order, library, &said, result);
    if (built && place)
        keep(place, key, library, &said);
    buffer_append(log, said.data, said.size);
    return built;
}
