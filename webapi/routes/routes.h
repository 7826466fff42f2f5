/* The table of routes: which request goes to which handler, and who may send it. */
#pragma once

#include "webapi/http/exchange.h"

#define API_ROOT "/api/v1"

/* ADMITS_REGISTRAR is an organiser or, unless registration is closed, anyone. */
typedef enum {
    ADMITS_ANYONE,
    ADMITS_USER,
    ADMITS_STAFF, /* an organiser, or an assistant, whom the handler keeps to their own classes */
    ADMITS_ORGANISER,
    ADMITS_REGISTRAR
} route_access;

typedef enum {
    IS_PLAIN,
    IS_RANKING, /* its reply depends only on the rankings, the address and the caller's role */
    IS_EXPORT,  /* it only reads, but goes in the audit trail */
    IS_JSON,    /* this and the rest name what the body is */
    IS_SOURCES,
    IS_CANDIDATES,
    IS_SHEET,
    IS_PROBLEM,
    IS_DATABASE,
} route_kind;

struct route {
    const char *method, *path, *name;
    route_access access;
    route_kind kind;
    void (*handler)(exchange *call);
};

/* Each row has the method, the path, the name that openapi.json and the audit trail know it by, who
 * is admitted, and the route's kind. In a path, {name} matches one
 * segment and {name...} all that remain. A route for the USER that names a submission or a user
 * leaves the test of ownership to parameter_submission() or parameter_own_user(). */
// clang-format off
#define ROUTES(X) \
    X(GET,    "/",                                              show_index,        ANYONE,    PLAIN) \
    X(GET,    "/pages/{file...}",                               show_page_file,    ANYONE,    PLAIN) \
    X(GET,    "/metrics",                                       show_metrics,      ORGANISER, PLAIN) \
    X(GET,    API_ROOT "/health",                               show_health,       ANYONE,    PLAIN) \
    X(GET,    API_ROOT "/openapi.json",                         show_openapi,      ANYONE,    PLAIN) \
    X(GET,    API_ROOT "/devices",                              list_devices,      ANYONE,    PLAIN) \
    X(PATCH,  API_ROOT "/devices/{device}",                     change_device,     ORGANISER, JSON) \
    X(GET,    API_ROOT "/problems",                             list_problems,     ANYONE,    PLAIN) \
    X(POST,   API_ROOT "/problems",                             add_problem,       ORGANISER, PROBLEM) \
    X(GET,    API_ROOT "/problems/{problem}",                   show_problem,      ANYONE,    PLAIN) \
    X(DELETE, API_ROOT "/problems/{problem}",                   remove_problem,    ORGANISER, PLAIN) \
    X(GET,    API_ROOT "/problems/{problem}/files",             fetch_problem,     USER,      PLAIN) \
    X(GET,    API_ROOT "/problems/{problem}/leaderboard",       show_board,        ANYONE,    RANKING) \
    X(GET,    API_ROOT "/problems/{problem}/history",           show_history,      ANYONE,    RANKING) \
    X(GET,    API_ROOT "/problems/{problem}/boards",            list_boards,       ANYONE,    PLAIN) \
    X(GET,    API_ROOT "/leaders",                              list_leaders,      ANYONE,    RANKING) \
    X(GET,    API_ROOT "/me",                                   show_me,           USER,      PLAIN) \
    X(GET,    API_ROOT "/sign-in",                              begin_sign_in,     ANYONE,    PLAIN) \
    X(POST,   API_ROOT "/sign-in",                              sign_in,           ANYONE,    JSON) \
    X(PATCH,  API_ROOT "/me",                                   change_me,         USER,      JSON) \
    X(GET,    API_ROOT "/users",                                list_users,        ORGANISER, PLAIN) \
    X(POST,   API_ROOT "/users",                                add_user,          REGISTRAR, JSON) \
    X(GET,    API_ROOT "/users/{user}",                         show_user,         USER,      PLAIN) \
    X(PATCH,  API_ROOT "/users/{user}",                         change_user,       ORGANISER, JSON) \
    X(DELETE, API_ROOT "/users/{user}",                         erase_user,        ORGANISER, PLAIN) \
    X(GET,    API_ROOT "/users/{user}/tokens",                  list_tokens,       USER,      PLAIN) \
    X(POST,   API_ROOT "/users/{user}/tokens",                  add_token,         USER,      JSON) \
    X(DELETE, API_ROOT "/users/{user}/tokens/{id}",             revoke_token,      USER,      PLAIN) \
    X(GET,    API_ROOT "/teams",                                list_teams,        ORGANISER, PLAIN) \
    X(GET,    API_ROOT "/classes",                              list_classes,      STAFF,     PLAIN) \
    X(GET,    API_ROOT "/classes/{class}/members",              list_members,      STAFF,     PLAIN) \
    X(PUT,    API_ROOT "/classes/{class}/members/{user}",       set_member,        ORGANISER, JSON) \
    X(DELETE, API_ROOT "/classes/{class}/members/{user}",       remove_member,     ORGANISER, PLAIN) \
    X(POST,   API_ROOT "/roster",                               import_roster,     ORGANISER, SHEET) \
    X(GET,    API_ROOT "/invitations",                          list_invitations,  ORGANISER, PLAIN) \
    X(POST,   API_ROOT "/invitations",                          add_invitation,    ORGANISER, JSON) \
    X(DELETE, API_ROOT "/invitations/{id}",                     revoke_invitation, ORGANISER, PLAIN) \
    X(GET,    API_ROOT "/submissions",                          list_submissions,  USER,      PLAIN) \
    X(POST,   API_ROOT "/submissions",                          add_submission,    USER,      SOURCES) \
    X(GET,    API_ROOT "/submissions/{id}",                     show_submission,   USER,      PLAIN) \
    X(PATCH,  API_ROOT "/submissions/{id}",                     change_submission, ORGANISER, JSON) \
    X(POST,   API_ROOT "/submissions/{id}/cancel",              cancel_submission, USER,      PLAIN) \
    X(GET,    API_ROOT "/submissions/{id}/events",              follow_submission, USER,      PLAIN) \
    X(GET,    API_ROOT "/submissions/{id}/files/{name...}",     show_file,         USER,      PLAIN) \
    X(GET,    API_ROOT "/submissions/{id}/profile",             show_profile,      USER,      PLAIN) \
    X(GET,    API_ROOT "/submissions/{id}/results",             list_results,      ORGANISER, PLAIN) \
    X(POST,   API_ROOT "/batch",                                judge_batch,       USER,      CANDIDATES) \
    X(GET,    API_ROOT "/queue",                                list_jobs,         ORGANISER, PLAIN) \
    X(GET,    API_ROOT "/contests",                             list_contests,     ANYONE,    PLAIN) \
    X(POST,   API_ROOT "/contests",                             add_contest,       ORGANISER, JSON) \
    X(GET,    API_ROOT "/contests/{contest}",                   show_contest,      ANYONE,    PLAIN) \
    X(PATCH,  API_ROOT "/contests/{contest}",                   change_contest,    ORGANISER, JSON) \
    X(DELETE, API_ROOT "/contests/{contest}",                   remove_contest,    ORGANISER, PLAIN) \
    X(GET,    API_ROOT "/contests/{contest}/standings",         show_standings,    ANYONE,    RANKING) \
    X(GET,    API_ROOT "/contests/{contest}/grades",            export_grades,     STAFF,     EXPORT) \
    X(GET,    API_ROOT "/contests/{contest}/similar",           find_similar,      STAFF,     EXPORT) \
    X(GET,    API_ROOT "/contests/{contest}/extensions",        list_extensions,   STAFF,     PLAIN) \
    X(PUT,    API_ROOT "/contests/{contest}/extensions/{user}", set_extension,     STAFF,     JSON) \
    X(DELETE, API_ROOT "/contests/{contest}/extensions/{user}", remove_extension,  STAFF,     PLAIN) \
    X(GET,    API_ROOT "/sources",                              export_sources,    STAFF,     EXPORT) \
    X(GET,    API_ROOT "/rejudges",                             list_rejudges,     STAFF,     PLAIN) \
    X(POST,   API_ROOT "/rejudges",                             add_rejudge,       STAFF,     JSON) \
    X(GET,    API_ROOT "/rejudges/{id}",                        show_rejudge,      STAFF,     PLAIN) \
    X(GET,    API_ROOT "/rejudges/{id}/changes",                list_changes,      STAFF,     PLAIN) \
    X(POST,   API_ROOT "/rejudges/{id}/apply",                  apply_rejudge,     STAFF,     PLAIN) \
    X(POST,   API_ROOT "/rejudges/{id}/discard",                discard_rejudge,   STAFF,     PLAIN) \
    X(GET,    API_ROOT "/audit",                                list_audit,        ORGANISER, PLAIN) \
    X(GET,    API_ROOT "/backup",                               export_backup,     ORGANISER, EXPORT) \
    X(POST,   API_ROOT "/restore",                              restore_backup,    ORGANISER, DATABASE)
// clang-format on

/* The handlers. Each replies, or leaves that to a background task. */
#define X(method, path, name, access, kind) void route_##name(exchange *call);
ROUTES(X)
#undef X
