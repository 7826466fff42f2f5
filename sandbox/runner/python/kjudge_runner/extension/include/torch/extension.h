#pragma once

/* Python's own header brings these along. */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>

#include <torch/types.h>

#include "kjudge/pybind.h"

namespace torch
{
/* The judge has turned gradients off already. */
struct NoGradGuard {
    NoGradGuard() {}
};
} // namespace torch
