/* The answers that take more than a list of columns to show. Each fills a member of an action. */
#pragma once

#include "cli/remote/client.h"

void view_board(const cJSON *board);
void view_standings(const cJSON *standings);
void view_contest(const cJSON *contest);
void view_similar(const cJSON *found);
void view_roster(const cJSON *imported);

/* The secret alone, so that it can be piped. */
void view_roster_summary(const cJSON *imported);
void view_token(const cJSON *credential);
void view_invitation(const cJSON *invitation);

/* Waits until a rejudge has judged everything, and gives it with its "changes". */
cJSON *view_await_rejudge(client *server, const cJSON *rejudge);
void view_rejudge(const cJSON *rejudge);
