/* Proves, by running things, that this host can judge. */
#pragma once

#include "judged/doctor/checklist.h"

void doctor_examine(checklist *found);
