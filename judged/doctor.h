/* Proves, by running things, that this host can judge. */
#pragma once

#include "judged/findings.h"

void doctor_examine(findings *found);
