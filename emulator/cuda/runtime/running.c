#include "emulator/cuda/runtime/running.h"

running_state running;
kjemu_index threadIdx, blockIdx, blockDim, gridDim;
