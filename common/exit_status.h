/* What every command exits with. */
#pragma once

enum {
    EXIT_ACCEPTED = 0,
    EXIT_REJECTED = 1,
    EXIT_USAGE = 2,
    EXIT_JUDGE_FAILED = 3,
    EXIT_NOT_RUN = 4,
};
