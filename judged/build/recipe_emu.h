/* CUDA for the emulator. Where the card's own compiler is installed it builds the sources at the
 * same time, and alone decides whether they compile. */
#pragma once

#include "judged/build/recipe.h"

recipe recipe_emu;
