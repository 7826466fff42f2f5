#include "judged/measure/check.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "common/parallel.h"
#include "judged/measure/diagnose.h"

/* A kernel that skips a tenth of its rows gets through one such sample 1 time in 800. */
enum { SAMPLED_ROWS = 64, ELEMENTS_PER_TASK = 1 << 16 };

/* Some tens of milliseconds of reference. */
static const double cheap_flops = 4e9, cheap_bytes = 256e6;

typedef struct {
    comparison pair;
    size_t (*count)(const comparison *, size_t first, size_t count);
    atomic_size_t total;
} tally;

static void tally_part(void *context, int64_t begin, int64_t end)
{
    tally *self = context;
    self->total += self->count(&self->pair, (size_t)begin, (size_t)(end - begin));
}

static comparison pair_of(const tensor_set *memory, const shared_memory *outputs, int argument)
{
    const instance_argument *tensor = &memory->subject->arguments[argument];
    return (comparison){tensor->spec->type, outputs->start + memory->offsets[argument],
                        tensor->data, tensor->allowed, .is_rounded = true};
}

static bool check_guards(const tensor_set *memory, const shared_memory *outputs, int argument,
                         outcome *result)
{
    const instance_argument *tensor = &memory->subject->arguments[argument];
    const char *start = outputs->start + memory->offsets[argument];
    for (int after = 1; after >= 0; after--) {
        const uint8_t *zone =
            (const uint8_t *)(after ? start + tensor->bytes : start - TENSORS_GUARD_BYTES);
        if (memcmp(zone, memory->guard, TENSORS_GUARD_BYTES) == 0)
            continue;
        size_t farthest = TENSORS_GUARD_BYTES - 1;
        while (zone[after ? farthest : TENSORS_GUARD_BYTES - 1 - farthest] ==
               memory->guard[after ? farthest : TENSORS_GUARD_BYTES - 1 - farthest])
            farthest--;
        size_t elements = farthest / dtype_of(tensor->spec->type)->size + 1;
        return REJECT(result, VERDICT_WRONG_ANSWER, "the kernel wrote %zu element%s %s of %s",
                      elements, elements == 1 ? "" : "s",
                      after ? "past the end" : "before the start", tensor->spec->name);
    }
    return true;
}

/* One row from each of SAMPLED_ROWS equal runs, so they ascend and cover the whole output; and the
 * last, which is the likeliest to be missed. */
static bool sample_passes(const tensor_set *memory, const shared_memory *outputs, kj_random *secret)
{
    const instance *subject = memory->subject;
    int64_t rows[SAMPLED_ROWS + 1];
    for (int64_t i = 0; i < SAMPLED_ROWS; i++) {
        int64_t first = subject->rows * i / SAMPLED_ROWS;
        rows[i] = first + random_below(secret, subject->rows * (i + 1) / SAMPLED_ROWS - first);
    }
    rows[SAMPLED_ROWS] = subject->rows - 1;
    int row_count = SAMPLED_ROWS + (rows[SAMPLED_ROWS - 1] < rows[SAMPLED_ROWS]);
    instance_reference(subject, rows, row_count);
    for (int i = 0; i < subject->argument_count; i++) {
        if (subject->arguments[i].spec->role != ROLE_OUTPUT)
            continue;
        size_t count = subject->arguments[i].count, length = count / (size_t)subject->rows;
        tally bad = {.pair = pair_of(memory, outputs, i), .count = compare_count_suspects};
        parallel_for((int64_t)count, ELEMENTS_PER_TASK, tally_part, &bad);
        for (int row = 0; row < row_count; row++)
            bad.total += compare_count_failures(&bad.pair, (size_t)rows[row] * length, length);
        if (bad.total > 0)
            return false;
    }
    return true;
}

static bool check_every_row(const tensor_set *memory, const shared_memory *outputs, outcome *result)
{
    instance *subject = memory->subject;
    instance_reference(subject, NULL, 0);
    for (int i = 0; i < subject->argument_count; i++) {
        const instance_argument *tensor = &subject->arguments[i];
        if (tensor->spec->role != ROLE_OUTPUT)
            continue;
        tally bad = {.pair = pair_of(memory, outputs, i), .count = compare_count_failures};
        parallel_for((int64_t)tensor->count, ELEMENTS_PER_TASK, tally_part, &bad);
        if (bad.total == 0)
            continue;
        comparison reference_alone = {.type = bad.pair.type, .got = tensor->data};
        if (dtype_of(bad.pair.type)->is_float &&
            compare_count_suspects(&reference_alone, 0, tensor->count) > 0)
            return FAIL(&result->message, "the problem's reference gave NaN in %s",
                        tensor->spec->name);
        AUTO_FREE char *diagnosis = diagnose_output(subject, tensor, &bad.pair);
        return REJECT(result, VERDICT_WRONG_ANSWER, "%s", diagnosis);
    }
    return true;
}

bool check_outputs(const tensor_set *memory, const shared_memory *outputs, bool in_full,
                   kj_random *secret, outcome *result)
{
    const instance *subject = memory->subject;
    for (int i = 0; i < subject->argument_count; i++) {
        if (subject->arguments[i].spec->role == ROLE_OUTPUT &&
            !check_guards(memory, outputs, i, result))
            return false;
    }
    bool cheap = subject->rows <= SAMPLED_ROWS ||
                 (subject->flops <= cheap_flops && (double)subject->tensor_bytes <= cheap_bytes);
    /* A sample that fails is followed by every row, so that the message can give the pattern. */
    return (!in_full && !cheap && sample_passes(memory, outputs, secret)) ||
           check_every_row(memory, outputs, result);
}

const char *check_find_weak_output(const tensor_set *memory)
{
    enum { STEP = 512 };
    static const uint64_t zeros[STEP];
    for (int i = 0; i < memory->subject->argument_count; i++) {
        const instance_argument *tensor = &memory->subject->arguments[i];
        bool passes = tensor->spec->role == ROLE_OUTPUT && tensor->count > 0;
        for (size_t at = 0; passes && at < tensor->count; at += STEP) {
            comparison pair = pair_of(memory, &memory->outputs, i);
            pair.got = zeros;
            pair.expected = (const char *)pair.expected + at * dtype_of(pair.type)->size;
            passes = compare_count_failures(&pair, 0, MIN(STEP, tensor->count - at)) == 0;
        }
        if (passes)
            return tensor->spec->name;
    }
    return NULL;
}

double check_worst_error(const tensor_set *memory, const shared_memory *outputs)
{
    double worst = 0;
    for (int i = 0; i < memory->subject->argument_count; i++) {
        const instance_argument *tensor = &memory->subject->arguments[i];
        if (tensor->spec->role != ROLE_OUTPUT)
            continue;
        comparison pair = pair_of(memory, outputs, i);
        worst = fmax(worst, compare_worst_ratio(&pair, 0, tensor->count));
    }
    return worst;
}
