/* CUDA for the emulator. Where the card's own compiler is installed it builds the sources at the
 * same time, and alone decides whether they compile. */
#pragma once

#include "judged/build/recipe.h"

recipe recipe_emu;

/* For a Python program on emu, which compiles as it runs: tells the report which compiler checks
 * its kernels for the order's arch, or that none does. */
bool recipe_emu_python(const recipe_order *order, program *built, errmsg *error);
