/* What knows a problem's right answers: its C plug-in, or the reference process. Both are in
 * judged/reference. A function that fails leaves its verdict in `result`. */
#pragma once

#include "judged/device/outcome.h"
#include "judged/measure/tensors.h"

typedef struct reference reference;

struct reference {
    /* Once, with the device locked: completes the cases that problem.json gave, and may add more.
     * The public ones come first. NULL where there is nothing to add. */
    bool (*describe)(reference *self, instance **cases, size_t *count, outcome *result);

    /* Optional, both or neither. The first comes once, after `describe`, and says whether the
     * tensors can stay on the card. The second then gives the descriptor of a new allocation there
     * for each case that is opened, or -1; `evict` has every `prepare` flush the card's cache. */
    bool (*try_card)(reference *self, const instance *cases, size_t count);
    int (*share)(reference *self, tensor_set *memory, bool evict, outcome *result);

    /* Before each call: the inputs of the latest draw, outputs as they arrive, and new guards. */
    bool (*prepare)(reference *self, tensor_set *memory, const shared_memory *outputs,
                    outcome *result);

    /* After it, while the runner is stopped. Unless `in_full`, a sample that `secret` picks may do.
     */
    bool (*check)(reference *self, tensor_set *memory, const shared_memory *outputs, bool in_full,
                  kj_random *secret, outcome *result);

    void (*end)(reference *self); /* may be NULL */
};
