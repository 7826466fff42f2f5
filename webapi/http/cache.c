#include "webapi/http/cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "common/digest.h"
#include "store/contests.h"
#include "store/course/classes.h"

enum {
    MAX_ENTRIES = 128,
    MAX_BYTES = 4 << 20,
    SMALL_BYTES = 32 << 10, /* never refused: the limit on connections bounds these */
    MAX_LIVING_BYTES = 64 << 20,
};

/* A reply outlives its entry for as long as anyone is still reading it, and readers need no token.
 * The library gives its callback no context. */
static size_t living_bytes;

static void free_reply(void *text)
{
    living_bytes -= strlen(text);
    free(text);
}

typedef struct {
    char *key; /* the address, and all that matters of the caller */
    struct MHD_Response *response;
    size_t size;
    /* Of the bytes alone: one that followed the version would tick through a freeze. */
    char tag[sizeof(digest_text) + 2];
} entry;

struct reply_cache {
    uint64_t version;  /* of the rankings, for every entry */
    store_time expiry; /* when a contest next starts, freezes or ends */
    entry entries[MAX_ENTRIES];
    size_t count, bytes;
};

reply_cache *cache_new(void)
{
    return memory_alloc(1, sizeof(reply_cache));
}

void cache_clear(reply_cache *self)
{
    for (entry *each = self->entries; each < self->entries + self->count; each++) {
        free(each->key);
        MHD_destroy_response(each->response);
    }
    self->count = self->bytes = 0;
}

void cache_free(reply_cache *self)
{
    cache_clear(self);
    free(self);
}

static const entry *find(const reply_cache *self, const char *key)
{
    for (const entry *each = self->entries; each < self->entries + self->count; each++) {
        if (text_equal(each->key, key))
            return each;
    }
    return NULL;
}

/* Takes the exchange's reply. */
static const entry *keep(reply_cache *self, const char *key, exchange *call)
{
    if (self->count == MAX_ENTRIES || self->bytes + call->reply.size > MAX_BYTES)
        cache_clear(self);
    entry *kept = &self->entries[self->count++];
    *kept = (entry){.key = text_copy(key), .size = call->reply.size};
    self->bytes += kept->size;
    snprintf(kept->tag, sizeof kept->tag, "\"%s\"", digest_of(call->reply.data, kept->size).hex);

    living_bytes += kept->size;
    kept->response = memory_require(MHD_create_response_from_buffer_with_free_callback(
        kept->size, call->reply.data, free_reply));
    call->reply = (buffer){0};
    MHD_add_response_header(kept->response, "Content-Type", "application/json");
    MHD_add_response_header(kept->response, "X-Content-Type-Options", "nosniff");
    MHD_add_response_header(kept->response, "Cache-Control", "private, no-cache");
    MHD_add_response_header(kept->response, "ETag", kept->tag);
    return kept;
}

static bool drop_stale(reply_cache *self, store *db, errmsg *error)
{
    if (self->count && self->version == store_rankings_version(db) &&
        (!self->expiry.text[0] || strcmp(store_now().text, self->expiry.text) < 0))
        return true;
    cache_clear(self);
    self->version = store_rankings_version(db);
    return contests_next_change(db, &self->expiry, error);
}

void cache_answer(reply_cache *self, exchange *call, void (*handler)(exchange *call))
{
    errmsg error;
    AUTO_FREE char *classes = NULL;
    if (!drop_stale(self, call->config->db, &error) ||
        (call->user.id && !classes_of_user(call->config->db, call->user.id, &classes, &error)))
        return reply_failure(call, &error);
    const char *places = classes ? classes : "";
    /* A user's name selects their row for themself alone. */
    int64_t only_reader = exchange_query(call, "user") ? call->user.id : 0;
    AUTO_FREE char *key = text_format("%d %" PRId64 " %zu %s%s", call->user.organiser, only_reader,
                                      strlen(places), places, call->target);
    const entry *found = find(self, key);
    if (!found) {
        handler(call);
        if (call->status != 200)
            return;
        if (call->reply.size > SMALL_BYTES && living_bytes > MAX_LIVING_BYTES) {
            reply_error(call, 503,
                        "too many large replies are under way; ask with a smaller limit");
            return reply_add_retry(call, 5);
        }
        found = keep(self, key, call);
    }
    const char *known = exchange_header(call, "If-None-Match");
    reply_nothing(call, known && strstr(known, found->tag) ? 304 : 200);
    call->response = found->response;
    call->response_is_shared = true;
}
