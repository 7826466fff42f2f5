/* Reads what a request asks for: its query, its JSON body, and the things that it names. A function
 * that is given the exchange returns false, 0 or NULL only after it has replied. */
#pragma once

#include "common/verdict.h"
#include "store/contests.h"
#include "webapi/http/exchange.h"

/* The choices of a verdict. */
#define ASKED_VERDICT(id, name, status) name " "
#define ASKED_VERDICTS VERDICTS(ASKED_VERDICT)

enum { ASKED_LABEL_CHARACTERS = 200, ASKED_REASON_CHARACTERS = 1000 };

/* 0, which nothing has, unless the text is an id as this server writes them. */
int64_t parameter_id(const char *text);

/* Reads `limit` and `cursor`. Without a limit the page has 100 items, or all of them. */
bool parameter_page(exchange *call, store_page *page);
bool parameter_page_or_whole(exchange *call, store_page *page);

/* Replies with the page that is asked for, of a list that has no filters. */
void parameter_list(exchange *call, const char *key,
                    bool (*list)(store *db, store_page *page, errmsg *error));

/* Moves the part of an array that the page covers into it, and frees the rest. */
void parameter_slice(store_page *page, cJSON *array);

/* An absent parameter gives false, or NULL. `choices` is separated by spaces. */
bool parameter_flag(exchange *call, const char *name, bool *value);
bool parameter_choice(exchange *call, const char *name, const char *choices, const char **value);

/* Whether an organiser has asked to see through a freeze. */
bool parameter_live(exchange *call, bool *live);

/* The body, which the caller frees. `example` is for the message. */
cJSON *parameter_body(exchange *call, const char *example);

/* Fields of a body. Each gives NULL if the field is absent, and "" if it is null. */
const char *parameter_line(json_at at, size_t max_characters);
const char *parameter_name(json_at at);

/* Like parameter_line(), but refuses an empty one, which would otherwise read as null. */
const char *parameter_reason(json_at at);

/* An RFC 3339 time with any offset, brought to the store's form. Requires the field. */
store_time parameter_time(json_at at);

/* A user's id. A contestant may name only themselves with the second. */
int64_t parameter_user(exchange *call, const char *name, unsigned status_if_unknown);
int64_t parameter_own_user(exchange *call, const char *name);

/* The parameter `user` of a public list: 0 if it is absent. It is a display name, or the caller's
 * own name, or any user's for an organiser. Any other gives an id that nobody has, and so reads
 * like a user who has not scored, which keeps the roster private. */
bool parameter_listed_user(exchange *call, int64_t *id);

/* Whether the caller may know of the problem. False also after a failure, having replied. */
bool parameter_is_visible(exchange *call, const char *problem_name, problem_rules *rules);

/* A problem that the caller may know of. `rules` may be NULL. */
const problem *parameter_problem(exchange *call, const char *name, unsigned status_if_unknown,
                                 problem_rules *rules);

/* The submission in the path, for its owner, an organiser, or an assistant in a contest that has
 * it. Free it, and a contest, even after a refusal. */
bool parameter_submission(exchange *call, submission *found);

/* A contest that the caller may know of; and one that the caller organises or assists in. */
bool parameter_contest(exchange *call, const char *name, contest *found);
bool parameter_staffed_contest(exchange *call, const char *name, contest *found);

/* For a route that admits staff: the id by which the store narrows a list, 0 for an organiser. */
static inline int64_t parameter_assistant(const exchange *call)
{
    return call->user.organiser ? 0 : call->user.id;
}
