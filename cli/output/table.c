#include "cli/output/table.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <uniwidth.h>

#include "cli/output/terminal.h"

/* Cells */

static void add_text(buffer *cell, const char *key, const char *text)
{
    struct tm parts = {0};
    char local[64];
    bool is_time = text_equal(key, "at") || text_ends_with(key, "_at");
    if (is_time && text_ends_with(text, "Z") && strptime(text, "%Y-%m-%dT%H:%M:%S", &parts)) {
        time_t moment = timegm(&parts);
        strftime(local, sizeof local, "%F %T %Z", localtime_r(&moment, &parts));
        text = local;
    }
    buffer_printf(cell, "%s", text);
}

static void add_value(buffer *cell, const char *key, const cJSON *value)
{
    const cJSON *item;
    if (cJSON_IsString(value)) {
        add_text(cell, key, value->valuestring);
    } else if (cJSON_IsNumber(value)) {
        buffer_printf(cell,
                      strstr(key, "score")         ? "%.2f"
                      : text_ends_with(key, "_us") ? "%.1f"
                                                   : "%.10g",
                      value->valuedouble);
    } else if (cJSON_IsBool(value)) {
        buffer_printf(cell, "%s", cJSON_IsTrue(value) ? "yes" : "no");
    } else if (cJSON_IsArray(value)) {
        const char *between = text_ends_with(key, "_ci") ? "-" : ", ";
        cJSON_ArrayForEach (item, value) {
            buffer_printf(cell, "%s", item == value->child ? "" : between);
            add_value(cell, key, item);
        }
    } else if (cJSON_IsObject(value)) {
        cJSON_ArrayForEach (item, value) {
            buffer_printf(cell, "%s%s=", item == value->child ? "" : " ", item->string);
            add_value(cell, item->string, item);
        }
    }
}

char *table_text(const char *key, const cJSON *value)
{
    buffer cell = {0};
    buffer_append(&cell, "", 0);
    add_value(&cell, key, value);
    /* So that nobody's name or reason can pass for a row of its own. */
    for (char *at = cell.data; (at = strpbrk(at, "\n\t"));)
        *at = ' ';
    return cell.data;
}

static char *title_of(const char *column)
{
    char *title = text_format("%.*s", (int)strcspn(column, "="), column);
    for (char *at = title; (at = strpbrk(at, "_."));)
        *at = ' ';
    return title;
}

static char *field_text(const cJSON *object, const char *column)
{
    const char *equals = strchr(column, '=');
    AUTO_FREE char *path = text_copy(equals ? equals + 1 : column);
    char *key = path;
    for (char *dot; (dot = strchr(key, '.')); key = dot + 1) {
        *dot = '\0';
        object = json_get(object, key);
    }
    return table_text(key, json_get(object, key));
}

void table_add_value(table *self, const char *key, const cJSON *value)
{
    AUTO_FREE char *text = table_text(key, value);
    text_list_add(&self->cells, "%s", text);
}

void table_add_titles(table *self, const char *columns)
{
    CLEANUP(text_list_free) text_list each = {0};
    text_list_add_words(&each, columns);
    for (size_t i = 0; i < each.count; i++) {
        AUTO_FREE char *title = title_of(each.items[i]);
        text_list_add(&self->titles, "%s", title);
    }
}

void table_add_fields(table *self, const cJSON *object, const char *columns)
{
    CLEANUP(text_list_free) text_list each = {0};
    text_list_add_words(&each, columns);
    for (size_t i = 0; i < each.count; i++) {
        AUTO_FREE char *text = field_text(object, each.items[i]);
        text_list_add(&self->cells, "%s", text);
    }
}

/* Layout */

typedef struct {
    int width; /* 0 if it is left out */
    bool is_numeric;
} column_layout;

/* A Chinese character takes two places. */
static int width_of(const char *text)
{
    return u8_strwidth((const uint8_t *)text, "UTF-8");
}

static column_layout lay_out(const table *self, size_t column)
{
    column_layout layout = {.width = width_of(self->titles.items[column]), .is_numeric = true};
    bool is_empty = true;
    for (size_t i = column; i < self->cells.count; i += self->titles.count) {
        const char *cell = self->cells.items[i];
        if (width_of(cell) > layout.width)
            layout.width = width_of(cell);
        layout.is_numeric &= !cell[strspn(cell, "0123456789.-")];
        is_empty &= !*cell;
    }
    return is_empty ? (column_layout){0} : layout;
}

static void print_row(char *const *cells, const column_layout *layouts, size_t count,
                      bool is_header)
{
    int owed = 0; /* spaces, which are not printed at the end of a line */
    for (size_t i = 0; i < count; i++) {
        if (layouts[i].width == 0)
            continue;
        const char *cell = *cells[i] ? cells[i] : "-";
        int slack = layouts[i].width - width_of(cell);
        bool is_verdict = !is_header && text_equal(cell, "accepted");
        printf("%*s%s%s%s", owed + (layouts[i].is_numeric ? slack : 0), "",
               is_verdict ? terminal_colour(STYLE_GOOD) : "", cell,
               is_verdict ? terminal_colour(STYLE_PLAIN) : "");
        owed = 2 + (layouts[i].is_numeric ? 0 : slack);
    }
}

void table_print(const table *self)
{
    size_t count = self->titles.count;
    if (self->cells.count == 0) {
        fflush(stdout);
        fputs("(none)\n", stderr);
        return;
    }
    AUTO_FREE column_layout *layouts = memory_alloc(count, sizeof *layouts);
    for (size_t i = 0; i < count; i++)
        layouts[i] = lay_out(self, i);
    fputs(terminal_colour(STYLE_DIM), stdout);
    print_row(self->titles.items, layouts, count, true);
    puts(terminal_colour(STYLE_PLAIN));
    for (size_t i = 0; i + count <= self->cells.count; i += count) {
        print_row(self->cells.items + i, layouts, count, false);
        putchar('\n');
    }
}

void table_free(table *self)
{
    text_list_free(&self->titles);
    text_list_free(&self->cells);
}

void table_print_list(const cJSON *list, const char *columns)
{
    CLEANUP(table_free) table rows = {0};
    table_add_titles(&rows, columns);
    const cJSON *item;
    cJSON_ArrayForEach (item, list)
        table_add_fields(&rows, item, columns);
    table_print(&rows);
}

void table_print_record(const cJSON *object, const char *columns)
{
    CLEANUP(table_free) table row = {0};
    table_add_titles(&row, columns);
    table_add_fields(&row, object, columns);
    int width = 0;
    for (size_t i = 0; i < row.cells.count; i++) {
        if (*row.cells.items[i] && width_of(row.titles.items[i]) > width)
            width = width_of(row.titles.items[i]);
    }
    for (size_t i = 0; i < row.cells.count; i++) {
        if (*row.cells.items[i])
            printf("%s%-*s%s  %s\n", terminal_colour(STYLE_DIM), width, row.titles.items[i],
                   terminal_colour(STYLE_PLAIN), row.cells.items[i]);
    }
}
