/* Keeps the device's cores out of their sleep states up to the moment a call starts: the time that
 * a core takes to wake varies by more than the clock may err. */
#pragma once

/* Returns once an idle-priority thread spins on every core of the device, or after a moment if
 * other load keeps one from running. */
void spinners_start(void);

/* Makes no system call, so it may follow the start of the clock. A spinner that the kernel has
 * displaced goes to sleep the next time it runs. */
void spinners_stop(void);
