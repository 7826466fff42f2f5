/* The self-check that tells a faulty card from a faulty kernel. */
#pragma once

#include "judged/device/device.h"
#include "judged/device/outcome.h"

/* Starts a runner with no submitted code. On an accelerator that also takes `bytes` of the card's
 * memory, and fills and copies some. */
bool self_check_run(const device *host, size_t bytes, const confinement *rules, errmsg *error);

/* The same, and that the runner can import the allocation of RUNNER_CHECK_SHARING. */
bool self_check_sharing(const device *host, int card_fd, const confinement *rules, errmsg *error);
