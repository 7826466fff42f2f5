/* The table of actions. webapi/openapi.json defines the routes and fields that it names. */
#include "cli/remote/action.h"
#include "cli/remote/views.h"
#include "webapi/formats/roster.h"

/* clang-format off */
#define TAKES(...) .parameters = (const parameter[]){__VA_ARGS__, {0}}
#define IN_PATH(operand) {operand, NULL, AS_PATH, NULL}
#define GET(route) .method = "GET", .path = (route)
#define DELETE(route) .method = "DELETE", .path = (route)
#define POST(route, json) .method = "POST", .path = (route), .fixed = (json)
#define PUT(route, json) .method = "PUT", .path = (route), .fixed = (json)
#define PATCH(route, json) .method = "PATCH", .path = (route), .fixed = (json)

#define RANKING_OPTIONS \
    {"--user USER", "user", AS_TEXT, "only this user's row, with its rank"}, \
    {"--live", "live", AS_SWITCH, "for an organiser: as it is, whatever the freeze"}

#define USER_OPTIONS \
    {"--role contestant|organiser", "role", AS_TEXT, "an organiser may do all of 'kjudge admin'"}, \
    {"--full-name TEXT", "full_name", AS_TEXT_OR_NULL, "for the grades"}, \
    {"--email TEXT", "email", AS_TEXT_OR_NULL, "for the grades"}, \
    {"--team NAME", "team", AS_TEXT_OR_NULL, "a team exists while it has a member; '' for none"}

#define CONTEST_OPTIONS \
    {"--title TEXT", "title", AS_TEXT, "what contestants see"}, \
    {"--start TIME", "starts_at", AS_TIME, "'2030-01-31 09:00' in local time, RFC 3339, or now"}, \
    {"--end TIME", "ends_at", AS_TIME, "the deadline"}, \
    {"--freeze TIME", "freeze_at", AS_TIME, "later submissions stay off the boards; '' for never"}, \
    {"--problems LIST", "problems", AS_PROBLEMS, "PROBLEM[@DEVICE][=WEIGHT], with commas"}, \
    {"--partial-credit yes|no", "partial_credit", AS_YES_NO, "a failed case scores 0 in the mean"}, \
    {"--class CLASS", "class", AS_TEXT_OR_NULL, "only its students take part; '' for everyone"}, \
    {"--late-penalty PERCENT_A_DAY", "late_penalty", AS_NUMBER, "for each day, or part of one"}, \
    {"--late-until TIME", "late_until", AS_TIME, "the last date for late work; '' for none"}, \
    {"--pass-points N", "pass_points", AS_NUMBER, "added if accepted (default: 0, but 100 on emu)"}, \
    {"--by-team yes|no", "by_team", AS_YES_NO, "rank teams"}, \
    {"--secret yes|no", "secret", AS_YES_NO, "hide its problems until the start (default: yes)"}

#define USER_FIELDS "name display_name role full_name email team disabled disqualified"
#define SUBMISSION_FIELDS \
    "id user problem device language mode status verdict score submitted=submitted_at"
#define RULING_FIELDS SUBMISSION_FIELDS " held disqualified"
#define DEVICE_FIELDS "name model pool languages slots running queued in_service reason"
#define REJUDGE_FIELDS "id status done total verdicts_changed failed filter reason created_at"

const action actions[] = {
    {"submissions", "list your submissions, newest first", GET("/submissions"),
     TAKES({"--problem PROBLEM", "problem", AS_TEXT, "only to this problem"},
           {"--device D", "device", AS_TEXT, "only on this device"},
           {"--status queued|running|done", "status", AS_TEXT, "only in this state"},
           {"--verdict V", "verdict", AS_TEXT, "only with this verdict"},
           {"--user USER", "user", AS_TEXT, "for an organiser, who sees everyone's"}),
     .list = "submissions", .default_limit = 20, .columns = SUBMISSION_FIELDS " disqualified"},
    {"source", "print a file of a submission", GET("/submissions/{}/files/{}"),
     TAKES(IN_PATH("ID"), IN_PATH("NAME")), .raw = ""},
    {"profile", "save the profiler's raw report of a submission", GET("/submissions/{}/profile"),
     TAKES(IN_PATH("ID"), {"FILE", NULL, AS_OUTPUT, NULL}), .raw = ""},
    {"cancel", "end a queued or running submission", POST("/submissions/{}/cancel", NULL),
     TAKES(IN_PATH("ID")), .columns = SUBMISSION_FIELDS},
    {"board", "show each user's best result", GET("/problems/{}/leaderboard"),
     TAKES(IN_PATH("PROBLEM"),
           {"--device D", "device", AS_TEXT, "default: the server's first"},
           {"--cases", "cases", AS_SWITCH, "with each public case's time"}, RANKING_OPTIONS),
     .list = "entries", .show = view_board},
    {"contests", "list the contests", GET("/contests"),
     .list = "contests", .columns = "name title state starts=starts_at ends=your_ends_at frozen"},
    {"contests show", "show a contest's times and problems", GET("/contests/{}"),
     TAKES(IN_PATH("CONTEST")), .show = view_contest},
    {"standings", "rank a contest across its problems", GET("/contests/{}/standings"),
     TAKES(IN_PATH("CONTEST"), RANKING_OPTIONS), .list = "standings", .show = view_standings},
    {"whoami", "show whose token is in use", GET("/me"), .columns = USER_FIELDS},
    {"nickname", "choose the name that others see on boards", PATCH("/me", "{}"),
     TAKES({"NAME", "display_name", AS_TEXT_OR_NULL, NULL}), .columns = "name display_name"},

    {.name = "admin", .summary = "run a course or contest on a server"},

    {"admin users", "list the users", GET("/users"),
     TAKES({"--search TEXT", "search", AS_TEXT, "only those that match"},
           {"--team NAME", "team", AS_TEXT, "only this team's"}),
     .list = "users", .columns = USER_FIELDS},
    {"admin users add", "add a user, and print their token", POST("/users", "{}"),
     TAKES({"NAME", "name", AS_TEXT, NULL}, USER_OPTIONS), .show = view_token},
    {"admin users show", "show a user", GET("/users/{}"),
     TAKES(IN_PATH("USER")), .columns = USER_FIELDS " created_at"},
    {"admin users set", "change a user", PATCH("/users/{}", "{}"),
     TAKES(IN_PATH("USER"), USER_OPTIONS,
           {"--display-name NAME", "display_name", AS_TEXT_OR_NULL, "'' for a random one"},
           {"--disabled yes|no", "disabled", AS_YES_NO, "refuse their tokens"}),
     .columns = USER_FIELDS},
    {"admin users rename", "give a user another name", PATCH("/users/{}", "{}"),
     TAKES(IN_PATH("USER"), {"NAME", "name", AS_TEXT, NULL}), .columns = USER_FIELDS},
    {"admin users erase", "remove a user for good, with their sources and results",
     DELETE("/users/{}"), TAKES(IN_PATH("USER")), .columns = "erased=name submissions"},
    {"admin users disqualify", "take all of a user's results off the boards",
     PATCH("/users/{}", "{}"), TAKES(IN_PATH("USER"), {"REASON", "disqualified", AS_TEXT, NULL}),
     .columns = USER_FIELDS},
    {"admin users reinstate", "let a user's results count again", PATCH("/users/{}", "{\"disqualified\": null}"),
     TAKES(IN_PATH("USER")), .columns = USER_FIELDS},
    {"admin teams", "list the teams", GET("/teams"), .list = "teams", .columns = "name members"},
    {"admin classes", "list the classes and sections", GET("/classes"),
     .list = "classes", .columns = "name students assistants"},
    {"admin classes show", "list the members of a class", GET("/classes/{}/members"),
     TAKES(IN_PATH("CLASS")), .list = "members", .columns = "user full_name assistant"},
    {"admin classes add", "put a user in a class, which may be new",
     PUT("/classes/{}/members/{}", "{}"),
     TAKES(IN_PATH("CLASS"), IN_PATH("USER"),
           {"--assistant", "assistant", AS_SWITCH, "as a teaching assistant"}),
     .columns = "class user assistant"},
    {"admin classes remove", "take a user out of a class", DELETE("/classes/{}/members/{}"),
     TAKES(IN_PATH("CLASS"), IN_PATH("USER"))},
    {"admin roster", "add and update users from a CSV file, all or nothing", POST("/roster", NULL),
     TAKES({"FILE", "text/csv", AS_UPLOAD, NULL},
           {"--class CLASS", "class", AS_TEXT, "put them in this class, and in CLASS/SECTION"},
           {"--encoding E", "encoding", AS_TEXT, "CP1252, GBK or UTF-16, say (default: UTF-8)"},
           {"--dry-run", "dry_run", AS_SWITCH, "check the file, and change nothing"},
           {"--overwrite", "overwrite", AS_SWITCH, "change known users' full names, emails and numbers"},
           {"--adopt", "adopt", AS_SWITCH, "take those who registered themselves for the listed people"},
           {"--new-tokens", "new_tokens", AS_SWITCH, "give the known users a new token too"},
           {"--rotate", "rotate", AS_SWITCH, "the same, and revoke their others"},
           {"--output FILE", NULL, AS_OUTPUT, "save the tokens as CSV"}),
     .show = view_roster, .to_file = roster_write_tokens, .show_saved = view_roster_summary},

    {"admin tokens", "list a user's tokens", GET("/users/{}/tokens"),
     TAKES(IN_PATH("USER")), .list = "tokens", .columns = "id label created_at current"},
    {"admin tokens issue", "print a new token for a user", POST("/users/{}/tokens", "{}"),
     TAKES(IN_PATH("USER"), {"--label TEXT", "label", AS_TEXT, "to tell it from their others"},
           {"--rotate", "rotate", AS_SWITCH, "revoke their others"}),
     .show = view_token},
    {"admin tokens revoke", "make a token stop working", DELETE("/users/{}/tokens/{}"),
     TAKES(IN_PATH("USER"), IN_PATH("ID"))},

    {"admin invitations", "list the invitation codes", GET("/invitations"),
     .list = "invitations", .columns = "id code team uses_left expires_at created_at"},
    {"admin invitations add", "print a new invitation code", POST("/invitations", "{}"),
     TAKES({"--uses N", "uses", AS_NUMBER, "default: any number"},
           {"--team NAME", "team", AS_TEXT, "who uses it joins this team"},
           {"--expires TIME", "expires_at", AS_TIME, "default: never"}),
     .show = view_invitation},
    {"admin invitations remove", "withdraw a code", DELETE("/invitations/{}"),
     TAKES(IN_PATH("ID"))},

    {"admin problems", "list the server's problems, the secret ones too", GET("/problems"),
     .list = "problems", .columns = "name title format version"},
    {"admin problems add", "upload a problem from this host", POST("/problems", NULL),
     TAKES({"PROBLEM", NULL, AS_PROBLEM, NULL},
           {"--replace", "replace", AS_SWITCH, "take the place of the problem of its name"},
           {"--open", "open", AS_SWITCH, "show it to everyone without waiting for a contest"}),
     .columns = "name title version replaced_version visible"},
    {"admin problems remove", "remove an uploaded problem; its submissions stay",
     DELETE("/problems/{}"), TAKES(IN_PATH("PROBLEM"))},

    {"admin contests", "list the contests", GET("/contests"),
     .list = "contests", .columns = "name title state starts_at freeze_at ends_at frozen secret"},
    {"admin contests add", "create a contest, with --start, --end and --problems",
     POST("/contests", "{}"), TAKES({"NAME", "name", AS_TEXT, NULL}, CONTEST_OPTIONS),
     .show = view_contest},
    {"admin contests set", "change a contest", PATCH("/contests/{}", "{}"),
     TAKES(IN_PATH("CONTEST"), CONTEST_OPTIONS,
           {"--thawed yes|no", "thawed", AS_YES_NO, "no puts a freeze back"}),
     .show = view_contest},
    {"admin contests thaw", "end a freeze", PATCH("/contests/{}", "{\"thawed\": true}"),
     TAKES(IN_PATH("CONTEST")), .show = view_contest},
    {"admin contests remove", "remove a contest; its submissions stay", DELETE("/contests/{}"),
     TAKES(IN_PATH("CONTEST"))},
    {"admin extensions", "list single users' deadlines", GET("/contests/{}/extensions"),
     TAKES(IN_PATH("CONTEST")), .list = "extensions", .columns = "user ends_at"},
    {"admin extensions set", "give a user a deadline of their own",
     PUT("/contests/{}/extensions/{}", "{}"),
     TAKES(IN_PATH("CONTEST"), IN_PATH("USER"), {"TIME", "ends_at", AS_TIME, NULL}),
     .columns = "user ends_at"},
    {"admin extensions remove", "take an extension back", DELETE("/contests/{}/extensions/{}"),
     TAKES(IN_PATH("CONTEST"), IN_PATH("USER"))},
    {"admin grades", "export a contest's grades as CSV", GET("/contests/{}/grades"),
     TAKES(IN_PATH("CONTEST"),
           {"--format F", "format", AS_TEXT, "csv (the default), json, canvas, moodle or blackboard"},
           {"--unsettled", "unsettled", AS_SWITCH, "write a gradebook's file though grades may change"},
           {"--output FILE", NULL, AS_OUTPUT, "default: stdout"}),
     .raw = "format=csv"},
    {"admin similar", "list the pairs of solutions that may be copies", GET("/contests/{}/similar"),
     TAKES(IN_PATH("CONTEST")), .silence_s = 600, .show = view_similar},
    {"admin sources", "export sources as a .tar.gz", GET("/sources"),
     TAKES({"FILE", NULL, AS_OUTPUT, NULL},
           {"--contest CONTEST", "contest", AS_TEXT, "only this contest's"},
           {"--problem PROBLEM", "problem", AS_TEXT, "only this problem's"},
           {"--user USER", "user", AS_TEXT, "only this user's"}),
     .raw = ""},

    {"admin held", "list the results that wait for release", GET("/submissions?held=true"),
     .list = "submissions", .columns = SUBMISSION_FIELDS},
    {"admin hold", "keep a result off the boards", PATCH("/submissions/{}", "{\"held\": true}"),
     TAKES(IN_PATH("ID")), .columns = RULING_FIELDS},
    {"admin release", "let a held result count", PATCH("/submissions/{}", "{\"held\": false}"),
     TAKES(IN_PATH("ID")), .columns = RULING_FIELDS},
    {"admin disqualify", "disqualify a submission", PATCH("/submissions/{}", "{}"),
     TAKES(IN_PATH("ID"), {"REASON", "disqualified", AS_TEXT, NULL}), .columns = RULING_FIELDS},
    {"admin reinstate", "let a submission count again", PATCH("/submissions/{}", "{\"disqualified\": null}"),
     TAKES(IN_PATH("ID")), .columns = RULING_FIELDS},
    {"admin results", "list every result that a submission has had", GET("/submissions/{}/results"),
     TAKES(IN_PATH("ID")),
     .list = "results", .columns = "id cause rejudge stands verdict score device finished_at"},

    {"admin rejudge", "judge again what matches every option, and preview the changes",
     POST("/rejudges", "{}"),
     TAKES({"--submission ID", "submission", AS_TEXT, "one submission"},
           {"--contest CONTEST", "contest", AS_TEXT, "its students' to its problems, since its start"},
           {"--user USER", "user", AS_TEXT, "a user's"},
           {"--problem PROBLEM", "problem", AS_TEXT, "those to a problem"},
           {"--device D", "device", AS_TEXT, "those that ran on a device"},
           {"--verdict V", "verdict", AS_TEXT, "those with a verdict"},
           {"--reason TEXT", "reason", AS_TEXT, "for the record"}),
     .then = view_await_rejudge, .show = view_rejudge},
    {"admin recalibrate", "measure a board's baselines and peaks again, and rescore it",
     POST("/rejudges", "{\"recalibrate\": true}"),
     TAKES({"PROBLEM", "problem", AS_TEXT, NULL},
           {"--device D", "device", AS_TEXT, "whose board (default: the first that has one)"},
           {"--preview", "preview", AS_SWITCH, "show the new scores, and change nothing yet"}),
     .then = view_await_rejudge, .show = view_rejudge},
    {"admin rejudge list", "list the rejudges", GET("/rejudges"),
     .list = "rejudges", .columns = REJUDGE_FIELDS},
    {"admin rejudge preview", "wait for a rejudge, and show its changes", GET("/rejudges/{}"),
     TAKES(IN_PATH("ID")), .then = view_await_rejudge, .show = view_rejudge},
    {"admin rejudge apply", "make a rejudge's results stand", POST("/rejudges/{}/apply", NULL),
     TAKES(IN_PATH("ID")), .columns = REJUDGE_FIELDS},
    {"admin rejudge discard", "stop a rejudge, and keep the old results",
     POST("/rejudges/{}/discard", NULL), TAKES(IN_PATH("ID")), .columns = REJUDGE_FIELDS},

    {"admin queue", "list the running jobs, then the waiting ones", GET("/queue"), .list = "jobs",
     .columns = "submission user problem device status stage=progress.stage cause submitted_at"},
    {"admin devices", "list the server's devices", GET("/devices"),
     .list = "devices", .columns = DEVICE_FIELDS},
    {"admin devices pause", "give a device no more jobs",
     PATCH("/devices/{}", "{\"in_service\": false}"),
     TAKES(IN_PATH("DEVICE"), {"--reason TEXT", "reason", AS_TEXT, "for other organisers"}),
     .columns = DEVICE_FIELDS},
    {"admin devices resume", "put a device back; a faulty one is checked first",
     PATCH("/devices/{}", "{\"in_service\": true}"),
     TAKES(IN_PATH("DEVICE")), .columns = DEVICE_FIELDS},

    {"admin audit", "list what organisers have done, newest first", GET("/audit"),
     .list = "entries", .default_limit = 50, .columns = "at user action target detail"},
    {"admin backup", "save a copy of the database, while the server runs", GET("/backup"),
     TAKES({"FILE", NULL, AS_OUTPUT, NULL}), .raw = ""},
    {"admin restore", "replace all of the server's data with a backup's", POST("/restore", NULL),
     TAKES({"FILE", "application/vnd.sqlite3", AS_UPLOAD, NULL}),
     .columns = "users submissions replaced_data=previous"},
};
/* clang-format on */

const size_t action_count = COUNT_OF(actions);
