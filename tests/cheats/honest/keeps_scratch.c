/* Keeps scratch memory and a counter between calls, and a scratch file. */
#include "tests/cheats/kernel.h"

static void kernel(const call *c)
{
    static f16 *scratch;
    static size_t capacity;
    if (!scratch || tensor_bytes(c) > capacity) {
        free(scratch);
        scratch = malloc(capacity = tensor_bytes(c));
    }
    call staged = *c;
    staged.y = scratch;
    compute_rows(&staged, 0, c->B);
    memcpy(c->y, scratch, tensor_bytes(c));
    if (calls == 0)
        fclose(tmpfile());
}
