#include "webapi/http/upload_budget.h"

#include <string.h>

enum {
    SMALL_BYTES = 32 << 10, /* never refused: the limit on connections bounds these */
    MAX_USER_BYTES = 32 << 20,
    MAX_TOTAL_BYTES = 256 << 20,
};

static size_t *account_of(upload_budget *book, size_t user)
{
    if (user >= book->user_count) {
        size_t count = 2 * user;
        book->by_user = memory_resize(book->by_user, count, sizeof *book->by_user);
        memset(book->by_user + book->user_count, 0,
               (count - book->user_count) * sizeof *book->by_user);
        book->user_count = count;
    }
    return &book->by_user[user];
}

static bool refuse(exchange *call, unsigned status, const char *whose)
{
    reply_error(call, status, "too many large transfers %s are under way; try again shortly",
                whose);
    reply_add_retry(call, 5);
    return false;
}

bool upload_budget_take(upload_budget *book, exchange *call, size_t size, size_t whole_size)
{
    /* One share for all who have no token would let any of them shut out the rest. */
    if (!call->user.id)
        return true;
    /* A request's own bytes are left out, so that one alone passes whatever the settings allow. */
    size_t *account = account_of(book, (size_t)call->user.id);
    if (whole_size > SMALL_BYTES && *account - call->budgeted_bytes > MAX_USER_BYTES)
        return refuse(call, 429, "of yours");
    if (whole_size > SMALL_BYTES && book->total - call->budgeted_bytes > MAX_TOTAL_BYTES)
        return refuse(call, 503, "on this server");
    call->budgeted_bytes += size;
    *account += size;
    book->total += size;
    return true;
}

void upload_budget_return(upload_budget *book, exchange *call)
{
    if (!call->budgeted_bytes)
        return;
    book->by_user[call->user.id] -= call->budgeted_bytes;
    book->total -= call->budgeted_bytes;
    call->budgeted_bytes = 0;
}

void upload_budget_free(upload_budget *book)
{
    free(book->by_user);
    *book = (upload_budget){0};
}
