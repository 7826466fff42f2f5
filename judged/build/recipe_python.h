/* Triton, TileLang and the PyTorch baselines. Nothing is built ahead: the sources go to the runner
 * in sandbox/runner/python, with an order that says how to check and call them. */
#pragma once

#include "judged/build/recipe.h"

recipe recipe_python;
