/* Importing a roster. */
#include "webapi/formats/roster.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

/* Leaves the token's id 0 if the user was there already. */
static bool import_entry(store *db, const roster_entry *entry, user_token *token, errmsg *error)
{
    int64_t id;
    if (!users_add(db, entry->name, USER_FROM_ROSTER, &id, error))
        return false;
    bool known = id ? tokens_issue(db, id, NULL, false, token, error)
                    : users_find(db, entry->name, &id, error);
    return known && users_change(db, id, &entry->details, error);
}

static void add_credential(cJSON *created, buffer *file, const roster_entry *entry,
                           const char *token)
{
    cJSON *credential = cJSON_CreateObject();
    json_add_text(credential, "name", entry->name);
    json_add_text(credential, "token", token);
    cJSON_AddItemToArray(created, credential);
    const char *cells[] = {entry->name, token, entry->details.full_name, entry->details.email};
    for (size_t i = 0; i < COUNT_OF(cells); i++)
        sheet_add_text(file, cells[i]);
    sheet_end_row(file);
}

void route_import_roster(exchange *call)
{
    const char *encoding = exchange_query(call, "encoding"), *format;
    if (!parameter_flag(call, "dry_run", &call->undo) ||
        !parameter_choice(call, "format", "json csv", &format))
        return;
    errmsg error;
    CLEANUP(roster_free) roster list = {0};
    if (!roster_read(&call->body, encoding ? encoding : "UTF-8", &list, &error))
        return reply_error(call, 400, "nothing was imported: %s", error.text);

    static const char *const headings[] = {"name", "token", "full_name", "email"};
    CLEANUP(buffer_free) buffer file = {0};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        sheet_add_text(&file, headings[i]);
    sheet_end_row(&file);
    AUTO_JSON cJSON *document = cJSON_CreateObject();
    cJSON *created = cJSON_AddArrayToObject(document, "created");
    double updated = 0;
    for (const roster_entry *entry = list.entries; entry < list.entries + list.count; entry++) {
        user_token token = {0};
        if (!import_entry(call->config->db, entry, &token, &error))
            return reply_failure(call, &error);
        if (token.id)
            add_credential(created, &file, entry, call->undo ? "" : token.text);
        else
            updated++;
    }
    if (text_equal(format, "csv"))
        return reply_bytes(call, 200, "text/csv; charset=utf-8", file.data, file.size);
    json_add_number(document, "updated", updated);
    cJSON *ignored = cJSON_AddArrayToObject(document, "ignored_columns");
    for (size_t i = 0; i < list.ignored_columns.count; i++)
        cJSON_AddItemToArray(ignored, cJSON_CreateString(list.ignored_columns.items[i]));
    reply_json(call, 200, TAKE(document));
}
