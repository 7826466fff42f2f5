/* Finds a vendor's cards, and shows one of them to a sandbox. */
#pragma once

#include "judged/device/vendor.h"

/* Asks a child process, which loads the driver. `*cards` is never freed. Where there are none,
 * `why_none` says so in one line. */
size_t cards_list(const char *backend, const vendor *maker, const card_facts **cards,
                  errmsg *why_none);

/* Adds LD_LIBRARY_PATH: `first`, unless it is NULL, and then the vendor's folders. */
void cards_set_library_path(const vendor *maker, const char *first, text_list *environment);

typedef struct {
    bool is_unconfined; /* all of /dev is in sight */
    bool keeps_records;
} card_use;

void cards_expose(const vendor *maker, const card_facts *card, card_use use, sandbox_view *view);
