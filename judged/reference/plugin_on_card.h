/* The reference of a timed job on a card, for a problem with a C plug-in. The reference process
 * draws the inputs on the card, and compares every output there with baseline.py's. The plug-in
 * writes the inputs that are not drawn, and has the last word: it checks the job's first call, and
 * every call that the card's comparison fails. Where the card cannot share, it does everything. */
#pragma once

#include "judged/build/recipe.h"
#include "judged/measure/reference.h"
#include "judged/reference/request.h"

/* What `build` points to is borrowed until the end. */
reference *reference_of_plugin_on_card(const recipe_order *build, const reference_order *order);
