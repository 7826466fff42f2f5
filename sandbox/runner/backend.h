/* One vendor's calls. A back end is a file that fills this table, and an entry in vendors.am.
 * Whatever fails ends the runner through runner_fail, with the vendor's name for the error. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "sandbox/runner/card.h"
#include "vendors.h"

typedef struct {
    const char *name;
    const char *nodes; /* a pattern of glob(3) for its files in /dev */

    /* Outside the sandbox, among the cards that the environment leaves visible. */
    int (*count_cards)(void);
    void (*describe)(int index, card_facts *facts);

    /* Optional, outside, by the card's identity: whether heat or power has slowed it down. */
    bool (*is_throttled)(const char *identity);

    /* Inside, where the job's card is the only one. */
    void (*open)(void);
    void *(*allocate)(uint64_t bytes);
    void (*release)(void *block);
    void (*copy_in)(void *to, const void *from, size_t bytes);
    void (*copy_out)(void *to, const void *from, size_t bytes);
    /* These three return before the card has done them. */
    void (*copy_on_card)(void *to, const void *from, size_t bytes);
    void (*fill)(void *to, uint8_t value, size_t bytes);
    void (*launch_empty)(void); /* the least work that the card keeps a record of */
    void (*wait)(void);         /* for every stream */
    /* Fails if a launch was refused since the last time. */
    void (*check_launches)(void);
    /* Lets go of whatever is pinned in the last-level cache, and returns that cache's size. */
    size_t (*unpin_cache)(void);
    /* Optional: reads every byte through that cache, and writes nothing. */
    void (*read_through_cache)(const void *from, size_t bytes);

    /* Optional, all three or none: one allocation that two processes map, each for writing.
     * `share` makes it, and sets a descriptor for the caller to pass on and close. It returns NULL
     * if this card or driver cannot share. `import` takes the same `bytes`, and leaves the
     * descriptor open. The memory is freed when both have called `unshare`, with the card idle, and
     * the descriptor is closed everywhere. */
    void *(*share)(uint64_t bytes, int *fd);
    void *(*import)(int fd, uint64_t bytes);
    void (*unshare)(void *block, uint64_t bytes);

    /* Optional, both or none: locks the host's pages, so that copies need no staging buffer. Copies
     * work as before if `pin` returns false. Unpin before unmapping. */
    bool (*pin)(void *pages, size_t bytes, bool is_read_only);
    void (*unpin)(void *pages);

    /* `collect_records` gives span_note each kernel, copy and memset that the driver has handed
     * over. That is all that have ended, unless they may come up to `records_late_ms` later. */
    void (*start_records)(void);
    void (*collect_records)(void);
    int records_late_ms;

    /* Events 0 and 1, on the default stream. */
    void (*record_event)(int which);
    double (*between_events_us)(void);

    /* Optional: tells a profiler that was started idle to begin. */
    void (*start_profile)(void);
} backend;

#define X(name) extern const backend backend_##name;
VENDORS(X)
#undef X

const backend *backend_named(const char *name);

/* Makes any failure from now on also name a node of the vendor's that this user may not open. NULL
 * ends that, once the card has opened without it. */
void backend_suspect_nodes(const backend *self);

typedef struct {
    const char *name;
    void *slot; /* the address of a function pointer */
} backend_symbol;

/* For the lists of a vendor's *_api.h. Its functions return a status, or else a text. */
#define BACKEND_CONSTANT(name, value) name = (value),
#define BACKEND_FUNCTION(name, ...) static int (*name)(__VA_ARGS__);
#define BACKEND_TEXT_FUNCTION(name, ...) static const char *(*name)(__VA_ARGS__);
#define BACKEND_SYMBOL(name, ...) {#name, &name},

#define BACKEND_USE_EVENTS "set the device's \"timing\" to \"events\""
#define BACKEND_LACKS_RECORDS(library) library " is missing: install it, or " BACKEND_USE_EVENTS

/* Fills the slots, up to one with no name. `library` is what dlopen has just returned, and `what`
 * says in the failure what is missing if that is NULL. */
void backend_bind(void *library, const char *what, const backend_symbol *symbols);

/* Sets `facts->driver` to the library that holds `function`. */
void backend_locate(const void *function, card_facts *facts);

/* Sets `facts->selector`, given the list that was in the vendor's variable, or NULL. */
void backend_select(const char *visible, int index, card_facts *facts);

/* Loads the driver, and fails unless its first card is the one that CARD_VARIABLE names. */
void backend_confirm_card(const backend *self);

/* The compiled kernel, as dlopen gives it; or NULL, as under PyTorch, which checks its own calls.
 */
void *backend_kernel(void);

/* `name` is the vendor's for the status, or NULL. `cure` is what the host's owner can do, or NULL.
 */
_Noreturn void backend_fail(bool is_out_of_memory, const char *function, const char *name,
                            int status, const char *cure);
