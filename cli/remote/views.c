#include "cli/remote/views.h"

#include "common/verdict.h"
#include <math.h>

#include "cli/output/table.h"
#include "cli/output/terminal.h"

enum { POLL_US = 500000 };

static const char *text_of(const cJSON *object, const char *key)
{
    return json_get_text(object, key) ?: "";
}

static void print_freeze(const cJSON *ranking)
{
    AUTO_FREE char *since = table_text("frozen_at", json_get(ranking, "frozen_at"));
    if (*since)
        printf("%sfrozen%s: submissions since %s are left out\n", terminal_colour(STYLE_WARNING),
               terminal_colour(STYLE_PLAIN), since);
    putchar('\n');
}

static void add_tie(table *rows, const cJSON *entry)
{
    text_list_add(&rows->cells, "%s",
                  cJSON_IsTrue(json_get(entry, "tied")) ? "tied within noise" : "");
}

void view_board(const cJSON *board)
{
    static const char columns[] =
        "rank user team score interval=score_ci language submission submitted=submitted_at";
    printf("%s on %s (%s); suite %s\n", text_of(board, "problem"), text_of(board, "device"),
           text_of(board, "device_model"), text_of(board, "suite"));
    print_freeze(board);
    const cJSON *entries = json_get(board, "entries"), *entry, *each;
    const cJSON *cases = json_get(cJSON_GetArrayItem(entries, 0), "cases");
    CLEANUP(table_free) table rows = {0};
    table_add_titles(&rows, columns);
    cJSON_ArrayForEach (each, cases)
        text_list_add(&rows.titles, "%s µs", text_of(each, "name"));
    table_add_titles(&rows, "note");
    cJSON_ArrayForEach (entry, entries) {
        table_add_fields(&rows, entry, columns);
        for (int i = 0; i < cJSON_GetArraySize(cases); i++)
            table_add_fields(&rows, cJSON_GetArrayItem(json_get(entry, "cases"), i), "time_us");
        add_tie(&rows, entry);
    }
    table_print(&rows);
}

void view_standings(const cJSON *standings)
{
    printf("%s\n", text_of(standings, "contest"));
    print_freeze(standings);
    const cJSON *problems = json_get(standings, "problems"), *row, *each;
    CLEANUP(table_free) table rows = {0};
    table_add_titles(&rows, "rank name total");
    cJSON_ArrayForEach (each, problems)
        text_list_add(&rows.titles, "%s ×%g", text_of(each, "problem"),
                      json_get_number(each, "weight"));
    table_add_titles(&rows, "note");
    cJSON_ArrayForEach (row, json_get(standings, "standings")) {
        table_add_fields(&rows, row, "rank name");
        table_add_value(&rows, "score", json_get(row, "total"));
        for (int i = 0; i < cJSON_GetArraySize(problems); i++)
            table_add_fields(&rows, cJSON_GetArrayItem(json_get(row, "scores"), i), "score");
        add_tie(&rows, row);
    }
    table_print(&rows);
}

void view_contest(const cJSON *contest)
{
    table_print_record(contest,
                       "name title class state starts_at ends_at your_ends_at late_penalty "
                       "late_until your_late_until your_penalty pass_points freeze_at frozen "
                       "partial_credit by_team secret");
    putchar('\n');
    table_print_list(json_get(contest, "problems"), "problem device weight");
}

void view_roster_summary(const cJSON *imported)
{
    AUTO_FREE char *ignored = table_text("", json_get(imported, "ignored_columns"));
    printf("%d new, %g updated%s%s\nusers are named by the column '%s'\n",
           cJSON_GetArraySize(json_get(imported, "created")), json_get_number(imported, "updated"),
           *ignored ? "; ignored columns: " : "", ignored, text_of(imported, "name_column"));
    if (json_get_number(imported, "test_students") > 0)
        printf("test students left out: %g\n", json_get_number(imported, "test_students"));
}

void view_roster(const cJSON *imported)
{
    static const char *const lists[] = {"created", "reissued"};
    view_roster_summary(imported);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (cJSON_GetArraySize(json_get(imported, lists[i])) > 0)
            table_print_list(json_get(imported, lists[i]), "name token full_name");
    }
}

void view_similar(const cJSON *found)
{
    table_print_list(json_get(found, "pairs"), "similarity problem users submissions tokens");
}

void view_token(const cJSON *credential)
{
    puts(text_of(credential, "token"));
}

void view_invitation(const cJSON *invitation)
{
    puts(text_of(invitation, "code"));
}

cJSON *view_await_rejudge(client *server, const cJSON *rejudge)
{
    AUTO_FREE char *path = client_path("/rejudges/{}", text_of(rejudge, "id"));
    AUTO_JSON cJSON *latest = cJSON_Duplicate(rejudge, true);
    if (text_equal(json_get_text(latest, "status"), "running"))
        fprintf(stderr,
                "waiting for rejudge %s; after Ctrl-C, 'kjudge admin rejudge preview %s' waits "
                "again\n",
                text_of(rejudge, "id"), text_of(rejudge, "id"));
    while (text_equal(json_get_text(latest, "status"), "running")) {
        terminal_clear_progress();
        if (isatty(STDERR_FILENO))
            fprintf(stderr, "%g of %g judged", json_get_number(latest, "done"),
                    json_get_number(latest, "total"));
        usleep(POLL_US);
        cJSON_Delete(latest);
        latest = client_get(server, path);
    }
    terminal_clear_progress();
    if (json_get_text(latest, "failure")) {
        client_refuse(server, "nothing has changed: %s", json_get_text(latest, "failure"));
        server->exit_status = EXIT_JUDGE_FAILED;
        return NULL;
    }
    AUTO_FREE char *changes_path = text_format("%s/changes", path);
    AUTO_JSON cJSON *list = latest ? client_list(server, changes_path, "changes", 0) : NULL;
    if (!list)
        return NULL;
    cJSON_AddItemToObject(latest, "changes",
                          cJSON_DetachItemFromObjectCaseSensitive(list, "changes"));
    return TAKE(latest);
}

void view_rejudge(const cJSON *rejudge)
{
    const char *id = text_of(rejudge, "id");
    table_print_list(json_get(rejudge, "changes"),
                     "submission user problem was=before.verdict old_score=before.score "
                     "becomes=after.verdict new_score=after.score held=after.held");
    const cJSON *peaks = json_get(json_get(rejudge, "calibration"), "peaks");
    printf("\nrejudge %s is %s: ", id, text_of(rejudge, "status"));
    if (peaks)
        printf("the board on %s gets new baselines, and peaks of %g GFLOP/s and %g GB/s",
               text_of(json_get(rejudge, "filter"), "device"), json_get_number(peaks, "gflops"),
               json_get_number(peaks, "gb_per_s"));
    else
        printf("%g of %g verdicts change", json_get_number(rejudge, "verdicts_changed"),
               json_get_number(rejudge, "total"));
    if (json_get_number(rejudge, "failed") > 0)
        printf("; %g could not be judged, and keep their results",
               json_get_number(rejudge, "failed"));
    putchar('\n');
    if (text_equal(json_get_text(rejudge, "status"), "ready"))
        printf("Nothing has changed yet. 'kjudge admin rejudge apply %s' makes it stand, and "
               "'kjudge admin rejudge discard %s' drops it.\n",
               id, id);
}
