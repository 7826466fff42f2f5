/* A submission that is a .zip, .tar or .tar.gz. It is unpacked in memory, and nothing is written.
 */
#pragma once

#include "common/sources.h"

/* If `sources` is one archive, replaces it with the solution in it, as selection.h chooses it, with
 * names relative to the deepest folder that holds them all. Other sources stay as they are. */
bool unpack_sources(source_list *sources, const char *asked, errmsg *error);
