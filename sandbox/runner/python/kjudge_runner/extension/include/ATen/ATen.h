/* The common part of PyTorch's C++ API, which compiles in a fraction of the time that all of it
 * takes. It must accept nothing that PyTorch refuses; what it lacks is left to the real headers. */
#pragma once

#include <cassert>
#include <cerrno>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <limits>
#include <stdexcept>
#include <unistd.h>
#ifdef __CUDACC__
#include <cfloat>
#endif

/* The heavier headers that this source has a use for: see headers.py. */
#include <kjudge/wanted.inc>

#include "kjudge/dispatch.h"
#include "kjudge/tensor.h"

#include <kjudge/operators.inc>
