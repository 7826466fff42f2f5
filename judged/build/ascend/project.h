/* Ascend C, as single sources with a run_kernel or as one of CANN's operator projects.
 *
 * A project has op_host/, with a tiling function and an OpDef, and op_kernel/, with a kernel that
 * reads that tiling. Its own build would make a package to install. Here its two halves are
 * compiled against host.hpp and kernel.hpp instead, with a generated run_kernel that tiles and
 * launches. */
#pragma once

#include "judged/build/recipe.h"

recipe recipe_ascend;
