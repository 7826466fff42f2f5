/* The emulator's CUDA. As with nvcc, every source begins with this header. */
#pragma once

/* The toolkit's libraries find these headers in their own folder, and must not read them. */
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define __VECTOR_TYPES_H__

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <type_traits>
#include <utility>

#include "kjudge/abi.h"

#include "kjudge/card.h"
#include "kjudge/language.h"

#include "kjudge/atomics.h"
#include "kjudge/host_api.h"
#include "kjudge/intrinsics.h"
#include "kjudge/warp.h"

#include "kjudge/device.h"
#include "kjudge/launch.h"
#include "kjudge/not_emulated.h"
#include "kjudge/packed.h"
#include "kjudge/ptx.h"
