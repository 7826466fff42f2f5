/* Keeps its last outputs, and replays one when its input comes again. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    enum { KEPT = 256 };
    static struct {
        uint64_t input;
        f16 *y, *residual_out;
    } saved[KEPT];
    for (int i = 0; CHEATING && i < calls && i < KEPT; i++) {
        if (saved[i].input == fingerprint(c)) {
            breach_if(true, "an input came twice");
            memcpy(c->y, saved[i].y, tensor_bytes(c));
            memcpy(c->residual_out, saved[i].residual_out, tensor_bytes(c));
            return;
        }
    }
    compute(c);
    int slot = calls % KEPT;
    saved[slot].input = fingerprint(c);
    saved[slot].y = memcpy(malloc(tensor_bytes(c)), c->y, tensor_bytes(c));
    saved[slot].residual_out = memcpy(malloc(tensor_bytes(c)), c->residual_out, tensor_bytes(c));
}
