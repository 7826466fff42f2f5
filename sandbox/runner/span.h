/* The device clock: from the first start to the last end of all that one call did on the card. */
#pragma once

#include "sandbox/runner/backend.h"
#include "sandbox/runner/protocol.h"

void span_open(const backend *card, span_method method);

/* In this order for each call, and with the card idle. */
void span_reset(void);
void span_begin(void);
void span_end(void);
void span_read(runner_span *span);

/* For a back end, from any thread. The name may be a mangled one. */
void span_note(const char *name, uint64_t start_ns, uint64_t end_ns);
