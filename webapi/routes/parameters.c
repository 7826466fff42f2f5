#include "webapi/routes/parameters.h"

#include <regex.h>
#include <string.h>
#include <time.h>

#include "store/users.h"
#include "webapi/http/progress.h"

enum { DEFAULT_LIMIT = 100, MAX_LIMIT = 1000 };

int64_t parameter_id(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    return text[digits] || text[0] == '0' || digits > 18 ? 0 : strtoll(text, NULL, 10);
}

static bool read_page(exchange *call, int64_t default_limit, store_page *page)
{
    const char *limit = exchange_query(call, "limit"), *cursor = exchange_query(call, "cursor");
    *page = (store_page){.cursor = cursor ? parameter_id(cursor) : 0,
                         .limit = limit ? parameter_id(limit) : default_limit};
    if (limit && (page->limit < 1 || page->limit > MAX_LIMIT))
        reply_error(call, 400, "limit: expected a whole number from 1 to %d", MAX_LIMIT);
    else if (cursor && !page->cursor && !text_equal(cursor, "0"))
        reply_error(call, 400, "cursor: expected the 'next' of the page before");
    return !call->status;
}

bool parameter_page(exchange *call, store_page *page)
{
    return read_page(call, DEFAULT_LIMIT, page);
}

bool parameter_page_or_whole(exchange *call, store_page *page)
{
    return read_page(call, INT32_MAX, page);
}

void parameter_list(exchange *call, const char *key,
                    bool (*list)(store *db, store_page *page, errmsg *error))
{
    errmsg error;
    CLEANUP(page_free) store_page page = {0};
    if (!parameter_page(call, &page))
        return;
    if (!list(call->config->db, &page, &error))
        return reply_failure(call, &error);
    reply_page(call, NULL, key, &page);
}

void parameter_slice(store_page *page, cJSON *array)
{
    for (int64_t key = 1; array->child; key++) {
        cJSON *item = cJSON_DetachItemViaPointer(array, array->child);
        if (key > page->cursor)
            page_add(page, key, item);
        else
            cJSON_Delete(item);
    }
    cJSON_Delete(array);
}

bool parameter_choice(exchange *call, const char *name, const char *choices, const char **value)
{
    *value = exchange_query(call, name);
    if (*value && !text_among(*value, choices))
        reply_error(call, 400, "%s: expected one of: %s", name, choices);
    return !call->status;
}

bool parameter_flag(exchange *call, const char *name, bool *value)
{
    const char *text;
    parameter_choice(call, name, "true false 1 0", &text);
    *value = text && text_among(text, "true 1");
    return !call->status;
}

bool parameter_live(exchange *call, bool *live)
{
    if (parameter_flag(call, "live", live) && *live && !call->user.organiser)
        reply_error(call, 403, "only an organiser can see through a freeze");
    return !call->status;
}

cJSON *parameter_body(exchange *call, const char *example)
{
    errmsg error;
    cJSON *document = json_parse(call->body.data, call->body.size, &error);
    if (!document)
        reply_error(call, 400, "%s; the body must be like %s", error.text, example);
    return document;
}

const char *parameter_line(json_at at, size_t max_characters)
{
    if (!json_present(at))
        return at.node ? "" : NULL;
    errmsg why;
    if (!users_check_line(json_string(at), max_characters, &why))
        json_mistake(at, "%s", why.text);
    return json_string(at);
}

const char *parameter_reason(json_at at)
{
    if (json_present(at) && !*json_string(at))
        json_mistake(at, "give a reason, or null");
    return parameter_line(at, ASKED_REASON_CHARACTERS);
}

const char *parameter_name(json_at at)
{
    if (!json_present(at))
        return at.node ? "" : NULL;
    errmsg why;
    if (!users_check_name(json_string(at), &why))
        json_mistake(at, "%s", why.text);
    return json_string(at);
}

static bool parse_time(const char *text, store_time *moment)
{
    static const char form[] = "^[2-8][0-9]{3}(-[0-9]{2}){2}[Tt ][0-9]{2}(:[0-9]{2}){2}"
                               "(\\.[0-9]+)?([Zz]|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$";
    regex_t pattern;
    regmatch_t parts[5];
    if (regcomp(&pattern, form, REG_EXTENDED) != 0)
        return false;
    bool formed = regexec(&pattern, text, COUNT_OF(parts), parts, 0) == 0;
    regfree(&pattern);
    struct tm fields = {0}, zone = {0};
    if (!formed || !strptime(text, "%Y-%m-%d", &fields) ||
        !strptime(text + strlen("2025-03-01T"), "%H:%M:%S", &fields))
        return false;
    strptime(text + parts[4].rm_so, "%z", &zone);
    int day = fields.tm_mday;
    time_t seconds = timegm(&fields);
    double fraction = parts[3].rm_so < 0 ? 0 : strtod(text + parts[3].rm_so, NULL);
    int milliseconds = (int)(fraction * 1000 + 1e-6);
    *moment = store_time_at(seconds - zone.tm_gmtoff, milliseconds < 1000 ? milliseconds : 999);
    return fields.tm_mday == day; /* or timegm() has turned 30 February into March */
}

store_time parameter_time(json_at at)
{
    store_time moment = {""};
    if (!parse_time(json_string(at), &moment))
        json_mistake(at, "expected a time from the year 2000 on, with its zone, such as "
                         "2025-03-01T23:59:59+08:00");
    return moment;
}

int64_t parameter_user(exchange *call, const char *name, unsigned status_if_unknown)
{
    errmsg error;
    int64_t id = 0;
    if (!users_find(call->config->db, name, &id, &error))
        reply_failure(call, &error);
    else if (!id)
        reply_error(call, status_if_unknown, "there is no user '%.200s'", name);
    return call->status ? 0 : id;
}

int64_t parameter_own_user(exchange *call, const char *name)
{
    int64_t id = parameter_user(call, name, 404);
    if (call->user.organiser || id == call->user.id || call->status == 500)
        return id;
    reply_error(call, 403, "only an organiser may ask about another user");
    return 0;
}

bool parameter_listed_user(exchange *call, int64_t *id)
{
    const char *name = exchange_query(call, "user");
    errmsg error;
    *id = 0;
    store *db = call->config->db;
    if (name && (!users_find(db, name, id, &error) ||
                 (!(*id && (call->user.organiser || *id == call->user.id)) &&
                  !users_find_displayed(db, name, id, &error))))
        reply_failure(call, &error);
    if (name && !*id)
        *id = -1;
    return !call->status;
}

bool parameter_is_visible(exchange *call, const char *problem_name, problem_rules *rules)
{
    errmsg error;
    if (contests_rules(call->config->db, problem_name, call->user.id, rules, &error))
        return !rules->secret || call->user.organiser;
    reply_failure(call, &error);
    return false;
}

const problem *parameter_problem(exchange *call, const char *name, unsigned status_if_unknown,
                                 problem_rules *rules)
{
    const problem_catalog *catalog = call->config->catalog;
    problem_rules ignored;
    errmsg error;
    const problem *target = problem_catalog_find(catalog, name, &error);
    if (target && parameter_is_visible(call, name, rules ? rules : &ignored))
        return target;

    /* The refusal lists problems, so it is made from a catalog without the secret ones. */
    AUTO_FREE problem **known = (problem **)memory_alloc(catalog->count + 1, sizeof(problem *));
    problem_catalog visible = {.problems = known};
    for (size_t i = 0; i < catalog->count; i++) {
        const char *each = catalog->problems[i]->name;
        if (!text_equal(each, name) && parameter_is_visible(call, each, &ignored))
            known[visible.count++] = catalog->problems[i];
    }
    problem_catalog_find(&visible, name, &error);
    if (!call->status)
        reply_error(call, status_if_unknown, "%s", error.text);
    return NULL;
}

bool parameter_submission(exchange *call, submission *found)
{
    const char *id = call->operands.items[0];
    errmsg error;
    if (!submissions_find(call->config->db, parameter_id(id), found, &error))
        reply_failure(call, &error);
    else if (!found->id)
        reply_error(call, 404, "there is no submission '%.100s'", id);
    else if (!progress_is_shown(call->config, found, &call->user))
        reply_error(call, 403, "submission %s is another user's", id);
    return !call->status;
}

static bool open_contest(exchange *call, const char *name, bool for_staff, contest *found)
{
    store *db = call->config->db;
    errmsg error;
    contest_terms terms = {.student = true, .assistant = true};
    if (!contests_find(db, name, found, &error) ||
        (!call->user.organiser && !contests_terms(db, found->id, call->user.id, &terms, &error)))
        reply_failure(call, &error);
    else if (!found->id || !(terms.student || terms.assistant))
        reply_error(call, 404, "there is no contest '%.100s'", name);
    else if (for_staff && !terms.assistant)
        reply_error(call, 403, "you are not an assistant in %s", found->name);
    return !call->status;
}

bool parameter_contest(exchange *call, const char *name, contest *found)
{
    return open_contest(call, name, false, found);
}

bool parameter_staffed_contest(exchange *call, const char *name, contest *found)
{
    return open_contest(call, name, true, found);
}
