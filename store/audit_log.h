/* The trail of what organisers have done. Nothing edits it. */
#pragma once

#include "store/page.h"
#include "store/store.h"

/* `detail` is a JSON object, or NULL. */
bool audit_log_add(store *db, const char *user, const char *action, const char *target,
                   const char *detail, errmsg *error);
bool audit_log_list(store *db, store_page *page, errmsg *error);
