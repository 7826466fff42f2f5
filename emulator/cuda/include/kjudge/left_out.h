/* Stands for a header of CUB, Thrust or libcu++ that a source includes and does not use. Sources
 * rely on what those include. */
#pragma once

#include <algorithm>
#include <cfloat>
#include <cstdint>
#include <iostream>
#include <limits>
#include <vector>

#include <cuda_fp8.h>
