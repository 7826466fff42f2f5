/* Tells from Python sources which library they are written for, without running Python. Comments
 * and docstrings do not count. */
#pragma once

#include <stdbool.h>

#include "common/sources.h"

/* Whether some .py file imports TileLang. Any other Python is taken for Triton. */
bool dialect_is_tilelang(const source_list *sources);

/* Whether some .py file names TileLang's C target, as in target="c". */
bool dialect_targets_c(const source_list *sources);
