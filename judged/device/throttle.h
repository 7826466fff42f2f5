/* Whether heat or power has slowed a card down. A process of the judge's own asks the vendor's
 * library, since a submission could say it of each call that was slow. */
#pragma once

#include "judged/device/kind.h"

/* False too where the card does not tell, or does not answer. A job asks about one card only. */
bool throttle_is_on(const device *host);

/* After a job, so that the next has a new process to ask. */
void throttle_end_watch(void);
