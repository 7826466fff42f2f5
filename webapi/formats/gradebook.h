/* A contest's grades, as Canvas, Moodle and Blackboard import them. docs/rosters.md has the steps.
 */
#pragma once

#include "common/text.h"
#include "store/standings.h"

#define GRADEBOOK_FORMATS "canvas moodle blackboard"

/* `format` is one of those. There is a row for each user from a roster, and any other with a score.
 */
void gradebook_write(const char *format, const contest *event, const standings *table,
                     buffer *file);
