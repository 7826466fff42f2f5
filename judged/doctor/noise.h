/* What on this host makes times vary. */
#pragma once

#include "judged/doctor/checklist.h"

/* Warnings only: verdicts do not depend on any of it. */
void noise_examine(checklist *found);
