/* Starts the clock and resumes a sandbox, with as little as possible in between.
 *
 * Waking a task on another core takes an interrupt, and that core's way out of sleep, and both vary
 * by more than the clock may err. So a thread on the device's first core does it and steps aside,
 * while one on each other core keeps that awake until the moment. All have idle priority, so the
 * scheduler counts their cores as free and puts each of the kernel's threads back where it was. */
#pragma once

#include "sandbox/sandbox.h"

/* Returns the time just before the sandbox was resumed, as soon as that is known. */
int64_t clock_start_and_resume(sandbox *box);
