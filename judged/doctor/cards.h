/* The doctor's examination of accelerators and the emulator. */
#pragma once

#include "judged/doctor/checklist.h"
#include "problems/problem.h"

void doctor_examine_cards(const problem *probe, checklist *found);
