#include "webapi/formats/gradebook.h"

#include <math.h>

#include "store/users.h"
#include "webapi/formats/sheet.h"

/* Moodle refuses a whole file for one user whom it does not know, such as a trial account. */
static bool is_listed(const competitor *user)
{
    return text_equal(user->origin, USER_FROM_ROSTER) || (user->row && user->row->rank);
}

static const competitor *next_listed(const standings *table, const competitor *previous)
{
    const competitor *user = previous ? previous + 1 : table->users;
    while (user < table->users + table->user_count && !is_listed(user))
        user++;
    return user < table->users + table->user_count ? user : NULL;
}

/* Those who register themselves could give another student's name or email, and so their grade. */
static bool is_vouched_for(const competitor *user)
{
    return !text_equal(user->origin, USER_FROM_SELF);
}

static const char *login_of(const competitor *user)
{
    return user->login ?: user->name;
}

static double total_of(const competitor *user)
{
    return user->row ? user->row->total : 0;
}

static double points_possible(const contest *event)
{
    double weights = 0;
    for (size_t i = 0; i < event->task_count; i++)
        weights += event->tasks[i].weight;
    return 100 * weights;
}

static void add_row(buffer *file, const char *const *texts, size_t count, double points)
{
    for (size_t i = 0; i < count; i++)
        sheet_add_text(file, texts[i]);
    if (!isnan(points))
        sheet_add_number(file, round(points * 100) / 100);
    sheet_end_row(file);
}

/* Canvas needs these columns in this order, and matches a row by ID, SIS User ID, SIS Login ID or
 * name, whichever it knows first. */
static void write_canvas(const contest *event, const standings *table, buffer *file)
{
    const char *headings[] = {"Student",      "ID",      "SIS User ID",
                              "SIS Login ID", "Section", event->name};
    const char *second[COUNT_OF(headings) - 1] = {"    Points Possible"};
    add_row(file, headings, COUNT_OF(headings), NAN);
    add_row(file, second, COUNT_OF(second), points_possible(event));
    for (const competitor *user = NULL; (user = next_listed(table, user));) {
        AUTO_FREE char *unknown = text_format("%s (on no roster)", user->name);
        const char *cells[] = {is_vouched_for(user) ? user->full_name ?: user->name : unknown,
                               user->canvas_id, user->student_number, login_of(user), NULL};
        add_row(file, cells, COUNT_OF(cells), total_of(user));
    }
}

/* Moodle refuses a grade over 100. It gives a row whose matching cell is empty to the user in the
 * row above, so none is left empty. */
static void write_moodle(const contest *event, const standings *table, buffer *file)
{
    const char *headings[] = {"Username", "ID number", "Email address", event->name};
    double possible = points_possible(event);
    add_row(file, headings, COUNT_OF(headings), NAN);
    for (const competitor *user = NULL; (user = next_listed(table, user));) {
        AUTO_FREE char *unknown = text_format("unknown for %s", user->name);
        const char *cells[] = {login_of(user), user->student_number ?: unknown,
                               is_vouched_for(user) && user->email ? user->email : unknown};
        add_row(file, cells, COUNT_OF(cells),
                possible > 0 ? fmin(100, 100 * total_of(user) / possible) : 0);
    }
}

/* Blackboard matches on the username alone. */
static void write_blackboard(const contest *event, const standings *table, buffer *file)
{
    add_row(file, (const char *[]){"Username", event->name}, 2, NAN);
    for (const competitor *user = NULL; (user = next_listed(table, user));)
        add_row(file, (const char *[]){login_of(user)}, 1, total_of(user));
}

void gradebook_write(const char *format, const contest *event, const standings *table, buffer *file)
{
    if (text_equal(format, "canvas"))
        write_canvas(event, table, file);
    else if (text_equal(format, "moodle"))
        write_moodle(event, table, file);
    else
        write_blackboard(event, table, file);
}
