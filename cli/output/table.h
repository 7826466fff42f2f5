/* A server's answers as aligned text. */
#pragma once

#include "common/json.h"
#include "common/text.h"

/* Starts as {0}. All the titles come before the first cell. */
typedef struct {
    text_list titles;
    text_list cells; /* row by row */
} table;

/* `columns` are space-separated fields, each as "key", "key.inner" or "title=key". */
void table_add_titles(table *self, const char *columns);
void table_add_fields(table *self, const cJSON *object, const char *columns);

/* One cell. `key` chooses the form: times are local, and scores have two decimals. */
void table_add_value(table *self, const char *key, const cJSON *value);

/* On stdout, without the columns that are empty in every row. With no rows, it says so on stderr.
 */
void table_print(const table *self);
void table_free(table *self);

/* A row for each object of the array. */
void table_print_list(const cJSON *list, const char *columns);

/* A line for each field that has a value. */
void table_print_record(const cJSON *object, const char *columns);

/* What a cell would hold. The caller frees it. */
char *table_text(const char *key, const cJSON *value);
