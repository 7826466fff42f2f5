/* The reference process as a problem's reference: PyTorch and the problem's own Python, in a
 * sandbox of their own. Its code is in problems/reference. */
#pragma once

#include "judged/build/recipe.h"
#include "judged/measure/reference.h"
#include "judged/reference/reply.h"
#include "judged/reference/request.h"

/* `describe` fills `facts`, and sets `failed_in_hidden` if the message must stay secret. Both are
 * borrowed until the end, as are the rules of `build`. */
reference *reference_of_process(const recipe_order *build, const reference_order *order,
                                case_facts *facts, bool *failed_in_hidden, errmsg *error);
