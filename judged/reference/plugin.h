/* A problem's reference.c as its reference. It runs inside the judge. */
#pragma once

#include "judged/measure/reference.h"

/* For instances that have a plug-in. It has no state of its own. */
reference *reference_of_plugin(void);
