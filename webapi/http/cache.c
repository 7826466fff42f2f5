#include "webapi/http/cache.h"

#include <sodium.h>
#include <string.h>

#include "store/contests.h"

enum {
    MAX_ENTRIES = 128,
    MAX_BYTES = 4 << 20,
    TAG_BYTES = 12,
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
    char *target;
    bool for_organiser;
    int64_t for_user;
    struct MHD_Response *response;
    size_t size;
    /* Of the bytes alone: one that followed the version would tick through a freeze. */
    char tag[2 * TAG_BYTES + 3];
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
        free(each->target);
        MHD_destroy_response(each->response);
    }
    self->count = self->bytes = 0;
}

void cache_free(reply_cache *self)
{
    cache_clear(self);
    free(self);
}

/* A user's name selects their row for themself alone. */
static int64_t only_reader(const exchange *call)
{
    return exchange_query(call, "user") ? call->user.id : 0;
}

static const entry *find(const reply_cache *self, const exchange *call)
{
    for (const entry *each = self->entries; each < self->entries + self->count; each++) {
        if (each->for_organiser == call->user.organiser && each->for_user == only_reader(call) &&
            text_equal(each->target, call->target))
            return each;
    }
    return NULL;
}

/* Takes the exchange's reply. */
static const entry *keep(reply_cache *self, exchange *call)
{
    if (self->count == MAX_ENTRIES || self->bytes + call->reply.size > MAX_BYTES)
        cache_clear(self);
    entry *kept = &self->entries[self->count++];
    *kept = (entry){.target = text_copy(call->target),
                    .for_organiser = call->user.organiser,
                    .for_user = only_reader(call),
                    .size = call->reply.size,
                    .tag = "\""};
    self->bytes += kept->size;

    unsigned char digest[crypto_generichash_BYTES_MIN];
    crypto_generichash(digest, sizeof digest, (unsigned char *)call->reply.data, kept->size, NULL,
                       0);
    sodium_bin2hex(kept->tag + 1, sizeof kept->tag - 1, digest, TAG_BYTES);
    kept->tag[2 * TAG_BYTES + 1] = '"';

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
    if (!drop_stale(self, call->config->db, &error))
        return reply_failure(call, &error);
    const entry *found = find(self, call);
    if (!found) {
        handler(call);
        if (call->status != 200)
            return;
        if (call->reply.size > SMALL_BYTES && living_bytes > MAX_LIVING_BYTES) {
            reply_error(call, 503,
                        "too many large replies are under way; ask with a smaller limit");
            return reply_add_retry(call, 5);
        }
        found = keep(self, call);
    }
    const char *known = exchange_header(call, "If-None-Match");
    reply_nothing(call, known && strstr(known, found->tag) ? 304 : 200);
    call->response = found->response;
    call->response_is_shared = true;
}
