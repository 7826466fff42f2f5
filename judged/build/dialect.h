/* Tells from Python sources which library they are written for, without running Python. Comments
 * and docstrings do not count. */
#pragma once

#include <stdbool.h>

#include "common/sources.h"

/* "tilelang" if some .py file imports that, else "triton" likewise, else "pytorch". */
const char *dialect_of(const source_list *sources);

/* Whether some file has a CUDA kernel, if only in a string, or gives load_inline cuda_sources. */
bool dialect_holds_cuda(const source_list *sources);

/* Whether this .py file has PyTorch build C++ or CUDA while it runs, as a setup.py does not. */
bool dialect_loads_extension(const source_file *file);

/* Whether some .py file names TileLang's C target, as in target="c". */
bool dialect_targets_c(const source_list *sources);
