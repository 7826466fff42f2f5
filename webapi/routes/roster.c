/* Importing a roster. */
#include <string.h>

#include "store/course/classes.h"
#include "webapi/formats/roster.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

enum { MAX_SECTIONS = 500 };

/* The whole runs in one batch, so a refusal at the end undoes the rows before it. */
typedef struct {
    store *db;
    bool dry_run, overwrite, adopt, new_tokens, rotate;
    cJSON *created, *reissued; /* belong to the summary */
    size_t updated;
    const char *class_name;       /* or NULL */
    text_list sections;           /* each different cell of that column */
    text_list strangers, changes; /* the rows that need `adopt`, and `overwrite` */
} roster_import;

static void import_free(roster_import *self)
{
    text_list_free(&self->strangers);
    text_list_free(&self->changes);
    text_list_free(&self->sections);
}

static bool differs(const char *stored, const char *listed)
{
    if (!stored || !listed)
        return false;
    AUTO_FREE char *old_key = users_name_key(stored);
    AUTO_FREE char *new_key = users_name_key(listed);
    return !text_equal(old_key, new_key);
}

/* Notes why the account may not be the person in this row. */
static void note_doubts(roster_import *self, const roster_entry *entry, const cJSON *account)
{
    if (text_equal(json_get_text(account, "origin"), USER_FROM_SELF) && !self->adopt)
        return text_list_add(&self->strangers, "row %zu: '%s'", entry->row, entry->name);
    const char *const facts[][2] = {{"full_name", entry->details.full_name},
                                    {"email", entry->details.email},
                                    {"student_number", entry->details.student_number}};
    for (size_t i = 0; i < COUNT_OF(facts) && !self->overwrite; i++) {
        const char *stored = json_get_text(account, facts[i][0]);
        if (differs(stored, facts[i][1]))
            return text_list_add(&self->changes,
                                 "row %zu: '%s' is '%.80s' here, and '%.80s' in the file",
                                 entry->row, entry->name, stored, facts[i][1]);
    }
}

static bool hand_out_token(roster_import *self, int64_t id, const char *name,
                           const roster_entry *entry, cJSON *list, errmsg *error)
{
    user_token token;
    if (!tokens_issue(self->db, id, NULL, self->rotate, &token, error))
        return false;
    if (!token.id)
        return FAIL(error, "'%s' has too many tokens already; rotate them", name);
    cJSON *credential = cJSON_CreateObject();
    json_add_text(credential, "name", name);
    json_add_text(credential, "token", self->dry_run ? "" : token.text);
    json_add_text(credential, "full_name", entry->details.full_name);
    json_add_text(credential, "email", entry->details.email);
    cJSON_AddItemToArray(list, credential);
    return true;
}

static bool update_user(roster_import *self, int64_t id, const roster_entry *entry, errmsg *error)
{
    AUTO_JSON cJSON *account = NULL;
    if (!users_describe(self->db, id, &account, error))
        return false;
    note_doubts(self, entry, account);
    self->updated++;
    return !(self->new_tokens || self->rotate) ||
           hand_out_token(self, id, json_get_text(account, "name"), entry, self->reissued, error);
}

static bool list_sections(roster_import *self, const roster *list, errmsg *error)
{
    if (!classes_check_name(self->class_name, error))
        return FAIL(error, "class: %s", error->text);
    for (const roster_entry *entry = list->entries; entry < list->entries + list->count; entry++) {
        bool skip = !entry->section || !*entry->section;
        for (size_t i = 0; i < self->sections.count && !skip; i++)
            skip = text_equal(self->sections.items[i], entry->section);
        if (skip)
            continue;
        AUTO_FREE char *name = text_format("%s/%s", self->class_name, entry->section);
        if (!classes_check_name(name, error))
            return FAIL(error, "row %zu: the section: %s", entry->row, error->text);
        if (self->sections.count == MAX_SECTIONS)
            return FAIL(error, "there are more than %d sections, the limit", MAX_SECTIONS);
        text_list_add(&self->sections, "%s", entry->section);
    }
    return true;
}

/* Canvas writes "A and B" or "A, B, and C", but a section's own name may have "and" in it too. So
 * only a name that stands alone in another row is taken for one of several. */
static bool is_among_several(const char *section, const char *cell)
{
    for (const char *at = cell; (at = strstr(at, section)); at++) {
        AUTO_FREE char *before = text_format("%.*s", (int)(at - cell), cell);
        const char *after = at + strlen(section);
        if ((*before || *after) &&
            (!*before || text_ends_with(before, ", ") || text_ends_with(before, " and ")) &&
            (!*after || text_starts_with(after, ", ") || text_starts_with(after, " and ")))
            return true;
    }
    return false;
}

static bool enrol_in_section(roster_import *self, int64_t id, const char *section, errmsg *error)
{
    AUTO_FREE char *name = text_format("%s/%s", self->class_name, section);
    return classes_enrol(self->db, name, id, NULL, error);
}

static bool enrol(roster_import *self, int64_t id, const char *cell, errmsg *error)
{
    if (!classes_enrol(self->db, self->class_name, id, NULL, error))
        return false;
    bool placed = !cell || !*cell;
    for (size_t i = 0; cell && i < self->sections.count; i++) {
        if (!is_among_several(self->sections.items[i], cell))
            continue;
        if (!enrol_in_section(self, id, self->sections.items[i], error))
            return false;
        placed = true;
    }
    return placed || enrol_in_section(self, id, cell, error);
}

static bool import_entry(roster_import *self, const roster_entry *entry, errmsg *error)
{
    store *db = self->db;
    int64_t id;
    if (!users_find(db, entry->name, &id, error) ||
        (!id && !users_find_person(db, &entry->details, &id, error)))
        return false;
    bool ready = id ? update_user(self, id, entry, error)
                    : users_add(db, entry->name, USER_FROM_ROSTER, &id, error) &&
                          hand_out_token(self, id, entry->name, entry, self->created, error);
    user_change details = entry->details;
    details.origin = USER_FROM_ROSTER;
    return ready && users_change(db, id, &details, error) &&
           (!self->class_name || enrol(self, id, entry->section, error));
}

static void refuse_doubts(exchange *call, const roster_import *self)
{
    errmsg rows;
    roster_list_mistakes(self->strangers.count ? &self->strangers : &self->changes, &rows);
    if (self->strangers.count)
        return reply_error(
            call, 409,
            "nothing was imported: whoever registered these names themselves may not "
            "be the person listed: %s. Rename or erase a stranger's account; if all "
            "are the right people, import with --adopt (adopt=true)",
            rows.text);
    reply_error(call, 409,
                "nothing was imported: these names belong to someone else already: %s. For other "
                "people, give the file a 'username' column that no other class shares; to correct "
                "the same people's details, import with --overwrite (overwrite=true)",
                rows.text);
}

static void reply_summary(exchange *call, const roster *list, cJSON *summary)
{
    json_add_text(summary, "name_column", list->name_column);
    json_add_number(summary, "test_students", (double)list->test_students);
    cJSON *ignored = cJSON_AddArrayToObject(summary, "ignored_columns");
    for (size_t i = 0; i < list->ignored_columns.count; i++)
        cJSON_AddItemToArray(ignored, cJSON_CreateString(list->ignored_columns.items[i]));
    reply_json(call, 200, summary);
}

void route_import_roster(exchange *call)
{
    const char *encoding = exchange_query(call, "encoding"), *format;
    CLEANUP(import_free)
    roster_import self = {.db = call->config->db, .class_name = exchange_query(call, "class")};
    if (!parameter_flag(call, "dry_run", &self.dry_run) ||
        !parameter_flag(call, "overwrite", &self.overwrite) ||
        !parameter_flag(call, "adopt", &self.adopt) ||
        !parameter_flag(call, "new_tokens", &self.new_tokens) ||
        !parameter_flag(call, "rotate", &self.rotate) ||
        !parameter_choice(call, "format", "json csv", &format))
        return;
    call->undo = self.dry_run;
    errmsg error;
    CLEANUP(roster_free) roster list = {0};
    if (!roster_read(&call->body, encoding ? encoding : "UTF-8", &list, &error) ||
        (self.class_name && !list_sections(&self, &list, &error)))
        return reply_error(call, 400, "nothing was imported: %s", error.text);

    AUTO_JSON cJSON *summary = cJSON_CreateObject();
    self.created = cJSON_AddArrayToObject(summary, "created");
    self.reissued = cJSON_AddArrayToObject(summary, "reissued");
    for (const roster_entry *entry = list.entries; entry < list.entries + list.count; entry++) {
        if (!import_entry(&self, entry, &error))
            return reply_failure(call, &error);
    }
    if (self.strangers.count || self.changes.count)
        return refuse_doubts(call, &self);
    json_add_number(summary, "updated", (double)self.updated);
    if (!text_equal(format, "csv"))
        return reply_summary(call, &list, TAKE(summary));
    CLEANUP(buffer_free) buffer file = {0};
    roster_write_tokens(summary, &file);
    reply_bytes(call, 200, "text/csv; charset=utf-8", file.data, file.size);
}
