/* A contest's outcome: standings for all to see, and grades for its organisers. */
#include <math.h>

#include "webapi/formats/gradebook.h"
#include "webapi/formats/sheet.h"
#include "webapi/routes/contest_view.h"
#include "webapi/routes/parameters.h"
#include "webapi/routes/routes.h"

static cJSON *describe_cell(const standing_cell *cell, bool account_names)
{
    if (!cell->submission_id)
        return cJSON_CreateNull();
    cJSON *item = cJSON_CreateObject();
    json_add_number(item, "score", cell->score);
    json_add_number(item, "penalty", cell->penalty);
    cJSON_AddBoolToObject(item, "partial", cell->partial);
    json_add_text(item, "user", account_names ? cell->user : cell->display_name);
    reply_add_id(item, "submission", cell->submission_id);
    json_add_text(item, "submitted_at", cell->submitted_at.text);
    return item;
}

static cJSON *describe_row(const contest *event, const standing *row, bool account_names)
{
    cJSON *item = cJSON_CreateObject();
    json_add_number(item, "rank", (double)row->rank);
    json_add_text(item, "name", account_names ? row->name : row->display_name);
    cJSON_AddBoolToObject(item, "is_team", row->is_team);
    json_add_number(item, "total", row->total);
    cJSON_AddBoolToObject(item, "tied", row->tied);
    cJSON *scores = cJSON_AddArrayToObject(item, "scores");
    for (size_t i = 0; i < event->task_count; i++)
        cJSON_AddItemToArray(scores, describe_cell(&row->cells[i], account_names));
    return item;
}

static cJSON *describe_heading(const contest *event)
{
    cJSON *document = cJSON_CreateObject();
    json_add_text(document, "contest", event->name);
    contest_view_add_tasks(document, event);
    return document;
}

void route_show_standings(exchange *call)
{
    CLEANUP(contest_free) contest event = {0};
    CLEANUP(page_free) store_page page = {0};
    CLEANUP(standings_free) standings table = {0};
    bool live;
    int64_t user_id;
    if (!parameter_contest(call, call->operands.items[0], &event) || !parameter_page(call, &page) ||
        !parameter_live(call, &live) || !parameter_listed_user(call, &user_id) ||
        !contest_view_conceal(call, &event) || !contest_view_standings(call, &event, live, &table))
        return;
    const competitor *wanted = standings_find(&table, user_id);
    for (size_t i = (size_t)page.cursor; i < table.ranked_count && !page.next; i++) {
        if (!user_id || (wanted && wanted->row == table.ranked[i]))
            page_add(&page, table.ranked[i]->rank,
                     describe_row(&event, table.ranked[i], call->user.organiser));
    }
    cJSON *document = describe_heading(&event);
    json_add_text(document, "frozen_at", store_time_or_null(&table.frozen_at));
    json_add_number(document, "total", (double)table.ranked_count);
    reply_page(call, document, "standings", &page);
}

static double rank_of(const competitor *user)
{
    return user->row && user->row->rank ? (double)user->row->rank : NAN;
}

static double score_of(const competitor *user, size_t task)
{
    return user->row && user->row->cells[task].submission_id ? user->row->cells[task].score : NAN;
}

static void reply_grades_json(exchange *call, const contest *event, const standings *table)
{
    cJSON *document = describe_heading(event);
    cJSON *grades = cJSON_AddArrayToObject(document, "grades");
    for (const competitor *user = table->users; user < table->users + table->user_count; user++) {
        cJSON *grade = cJSON_CreateObject();
        json_add_text(grade, "name", user->name);
        json_add_text(grade, "full_name", user->full_name);
        json_add_text(grade, "email", user->email);
        json_add_text(grade, "team", user->team);
        json_add_number(grade, "rank", rank_of(user));
        json_add_number(grade, "total", user->row ? user->row->total : 0);
        cJSON *scores = cJSON_AddArrayToObject(grade, "scores");
        for (size_t i = 0; i < event->task_count; i++) {
            double score = score_of(user, i);
            cJSON_AddItemToArray(scores,
                                 isnan(score) ? cJSON_CreateNull() : cJSON_CreateNumber(score));
        }
        json_add_text(grade, "disqualified", user->disqualified);
        json_add_number(grade, "unsettled", (double)user->unsettled);
        cJSON_AddItemToArray(grades, grade);
    }
    reply_json(call, 200, document);
}

static void reply_grades_csv(exchange *call, const contest *event, const standings *table)
{
    static const char *const headings[] = {"name", "full_name", "email", "team", "rank", "total"};
    CLEANUP(buffer_free) buffer file = {0};
    sheet_begin_for_excel(&file);
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        sheet_add_text(&file, headings[i]);
    for (const contest_task *task = event->tasks; task < event->tasks + event->task_count; task++) {
        AUTO_FREE char *heading = text_format("%s on %s", task->problem, task->device);
        sheet_add_text(&file, heading);
    }
    sheet_add_text(&file, "disqualified");
    sheet_add_text(&file, "unsettled");
    sheet_end_row(&file);
    for (const competitor *user = table->users; user < table->users + table->user_count; user++) {
        const char *texts[] = {user->name, user->full_name, user->email, user->team};
        for (size_t i = 0; i < COUNT_OF(texts); i++)
            sheet_add_text(&file, texts[i]);
        sheet_add_number(&file, rank_of(user));
        sheet_add_number(&file, user->row ? user->row->total : 0);
        for (size_t i = 0; i < event->task_count; i++)
            sheet_add_number(&file, score_of(user, i));
        sheet_add_text(&file, user->disqualified);
        sheet_add_number(&file, (double)user->unsettled);
        sheet_end_row(&file);
    }
    reply_bytes(call, 200, "text/csv; charset=utf-8", file.data, file.size);
    AUTO_FREE char *name = text_format("%s-grades.csv", event->name);
    reply_add_file_name(call, name);
}

/* These files have no column for what is unsettled, so that must be said before they are made. */
static void reply_gradebook(exchange *call, const char *format, const contest *event,
                            const standings *table)
{
    bool anyway;
    if (!parameter_flag(call, "unsettled", &anyway))
        return;
    for (const competitor *user = table->users; user < table->users + table->user_count; user++) {
        if (user->unsettled && user->row && !anyway)
            return reply_error(
                call, 409,
                "the grade of '%s' may yet change: a submission is waiting, is held, "
                "or needs a rejudge. The column 'unsettled' of the csv format shows "
                "all such users; --unsettled (unsettled=true) exports anyway",
                user->name);
    }
    CLEANUP(buffer_free) buffer file = {0};
    gradebook_write(format, event, table, &file);
    reply_bytes(call, 200, "text/csv; charset=utf-8", file.data, file.size);
    AUTO_FREE char *name = text_format("%s-%s.csv", event->name, format);
    reply_add_file_name(call, name);
}

void route_export_grades(exchange *call)
{
    CLEANUP(contest_free) contest event = {0};
    CLEANUP(standings_free) standings table = {0};
    const char *format;
    if (!parameter_staffed_contest(call, call->operands.items[0], &event) ||
        !parameter_choice(call, "format", "json csv " GRADEBOOK_FORMATS, &format) ||
        !contest_view_standings(call, &event, true, &table))
        return;
    errmsg error;
    if (!standings_count_unsettled(call->config->db, &event, &table, &error))
        return reply_failure(call, &error);
    if (format && text_among(format, GRADEBOOK_FORMATS))
        return reply_gradebook(call, format, &event, &table);
    (text_equal(format, "csv") ? reply_grades_csv : reply_grades_json)(call, &event, &table);
}
