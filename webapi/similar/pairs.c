#include "webapi/similar/pairs.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "webapi/similar/sim.h"

enum {
    SHORTLIST = 150, /* the solutions that are compared each with each */
    MIN_TOKENS = 48, /* a solution counts as at least this long, so one shared line is no copy */
};

static const double min_similarity = 0.25;

/* Borrows its runs. */
typedef struct {
    const sim_run *runs;
    size_t run_count;
    size_t shared; /* tokens */
    double similarity;
} match;

/* For each of the solution's tokens, whether that side of some run covers it. */
static bool *mark(const solution *subject, const sim_run *runs, size_t count, int side)
{
    bool *marks = memory_alloc(subject->code.count + 1, sizeof *marks);
    for (const sim_run *run = runs; run != runs + count; run++) {
        sim_span span = run->sides[side];
        for (size_t i = span.start; i < span.end && i < subject->code.count; i++)
            marks[i] = true;
    }
    return marks;
}

static int by_files(const void *first, const void *second)
{
    const sim_span *a = ((const sim_run *)first)->sides, *b = ((const sim_run *)second)->sides;
    int side = a[0].file == b[0].file;
    return (a[side].file > b[side].file) - (a[side].file < b[side].file);
}

/* Of sorted runs: how many, from `start` on, are between the same two files. */
static size_t count_alike(const sim_runs *runs, size_t start)
{
    size_t end = start + 1;
    while (end < runs->count && by_files(&runs->items[start], &runs->items[end]) == 0)
        end++;
    return end - start;
}

static size_t *numbers_below(size_t count)
{
    size_t *numbers = memory_alloc(count, sizeof *numbers);
    for (size_t i = 0; i < count; i++)
        numbers[i] = i;
    return numbers;
}

static bool remove_starter(const char *folder, const token_list *starter, solution *solutions,
                           size_t count, errmsg *error)
{
    AUTO_FREE size_t *files = numbers_below(count + 1);
    CLEANUP(sim_runs_free) sim_runs runs = {0};
    if (!sim_write(folder, count, starter, error) ||
        !sim_compare(folder, files, count + 1, SIM_WITH_LAST, &runs, error))
        return false;
    qsort(runs.items, runs.count, sizeof *runs.items, by_files);
    for (size_t start = 0, length; start < runs.count; start += length) {
        length = count_alike(&runs, start);
        size_t file = runs.items[start].sides[0].file;
        AUTO_FREE bool *marks = mark(&solutions[file], &runs.items[start], length, 0);
        token_list_prune(&solutions[file].code, marks);
        if (!sim_write(folder, file, &solutions[file].code, error))
            return false;
    }
    return true;
}

/* The shared tokens, over the geometric mean of the two lengths. */
static match measure(const solution *solutions, const sim_run *runs, size_t run_count)
{
    match found = {runs, run_count, .shared = SIZE_MAX};
    double product = 1;
    for (int side = 0; side < 2; side++) {
        const solution *subject = &solutions[runs->sides[side].file];
        AUTO_FREE bool *marks = mark(subject, runs, run_count, side);
        size_t covered = 0;
        for (size_t i = 0; i < subject->code.count; i++)
            covered += marks[i];
        found.shared = covered < found.shared ? covered : found.shared;
        product *= fmax((double)subject->code.count, MIN_TOKENS);
    }
    found.similarity = (double)found.shared / sqrt(product);
    return found;
}

static int closest_first(const void *first, const void *second)
{
    const match *a = first, *b = second;
    if (a->similarity != b->similarity)
        return a->similarity > b->similarity ? -1 : 1;
    return by_files(a->runs, b->runs);
}

/* Ends in a match without runs. The caller frees it. */
static match *rank_matches(const solution *solutions, sim_runs *runs)
{
    match *matches = memory_alloc(runs->count + 1, sizeof *matches);
    size_t count = 0;
    qsort(runs->items, runs->count, sizeof *runs->items, by_files);
    for (size_t start = 0, length; start < runs->count; start += length) {
        length = count_alike(runs, start);
        const sim_span *sides = runs->items[start].sides;
        const void *team = solutions[sides[0].file].team;
        if (!team || team != solutions[sides[1].file].team)
            matches[count++] = measure(solutions, &runs->items[start], length);
    }
    qsort(matches, count, sizeof *matches, closest_first);
    return matches;
}

/* The best match of each passage joins three equal files by only two pairs, and may share a copy
 * out among its sources. So the solutions that it finds closest are then compared pair by pair. */
static bool find_runs(const char *folder, const solution *solutions, size_t count, sim_runs *runs,
                      errmsg *error)
{
    AUTO_FREE size_t *files = numbers_below(count);
    if (count <= SHORTLIST)
        return sim_compare(folder, files, count, SIM_EACH_PAIR, runs, error);
    if (!sim_compare(folder, files, count, SIM_BEST_MATCH, runs, error))
        return false;
    AUTO_FREE match *matches = rank_matches(solutions, runs);
    AUTO_FREE bool *listed = memory_alloc(count, sizeof *listed);
    size_t length = 0;
    for (const match *each = matches; each->runs && length < SHORTLIST; each++) {
        for (int side = 0; side < 2; side++) {
            size_t file = each->runs->sides[side].file;
            if (!listed[file])
                files[length++] = file;
            listed[file] = true;
        }
    }
    return length == 0 || sim_compare(folder, files, length, SIM_EACH_PAIR, runs, error);
}

/* {FILE: [[FIRST, LAST], ...]} */
static cJSON *describe_lines(const solution *subject, const match *found, int side)
{
    AUTO_FREE bool *marks = mark(subject, found->runs, found->run_count, side);
    const code_token *tokens = subject->code.tokens;
    cJSON *files = cJSON_CreateObject(), *ranges = NULL;
    for (size_t first = 0, last, file = SIZE_MAX; first < subject->code.count; first = last + 1) {
        last = first;
        if (!marks[first])
            continue;
        while (marks[last + 1] && tokens[last + 1].file == tokens[last].file &&
               tokens[last + 1].line <= tokens[last].line + 2)
            last++;
        if (file != tokens[first].file) {
            file = tokens[first].file;
            const char *name = subject->code.file_names.items[file];
            AUTO_FREE char *key = text_printable(name, strlen(name));
            ranges = cJSON_AddArrayToObject(files, key);
        }
        const int ends[] = {(int)tokens[first].line, (int)tokens[last].line};
        cJSON_AddItemToArray(ranges, cJSON_CreateIntArray(ends, 2));
    }
    return files;
}

static cJSON *describe(const char *problem, const solution *solutions, const match *found)
{
    cJSON *pair = cJSON_CreateObject();
    json_add_text(pair, "problem", problem);
    cJSON *users = cJSON_AddArrayToObject(pair, "users");
    json_add_number(pair, "similarity", round(found->similarity * 1000) / 1000);
    json_add_number(pair, "tokens", (double)found->shared);
    cJSON *submissions = cJSON_AddArrayToObject(pair, "submissions");
    cJSON *lines = cJSON_AddArrayToObject(pair, "lines");
    for (int side = 0; side < 2; side++) {
        const solution *subject = &solutions[found->runs->sides[side].file];
        AUTO_FREE char *id = text_format("%" PRId64, subject->submission_id);
        cJSON_AddItemToArray(users, cJSON_CreateString(subject->user));
        cJSON_AddItemToArray(submissions, cJSON_CreateString(id));
        cJSON_AddItemToArray(lines, describe_lines(subject, found, side));
    }
    return pair;
}

bool pairs_find(const char *folder, const char *problem, const token_list *starter,
                solution *solutions, size_t count, cJSON *pairs, errmsg *error)
{
    if (count < 2)
        return true;
    for (size_t i = 0; i < count; i++) {
        token_list_prune(&solutions[i].code, NULL);
        if (!sim_write(folder, i, &solutions[i].code, error))
            return false;
    }
    CLEANUP(sim_runs_free) sim_runs runs = {0};
    if (!remove_starter(folder, starter, solutions, count, error) ||
        !find_runs(folder, solutions, count, &runs, error))
        return false;
    AUTO_FREE match *matches = rank_matches(solutions, &runs);
    for (size_t i = 0; i < PAIRS_MAX && matches[i].similarity >= min_similarity; i++)
        cJSON_AddItemToArray(pairs, describe(problem, solutions, &matches[i]));
    return true;
}

static int most_similar_first(const void *first, const void *second)
{
    const cJSON *a = *(const cJSON *const *)first, *b = *(const cJSON *const *)second;
    double lead = json_get_number(a, "similarity") - json_get_number(b, "similarity");
    if (lead == 0)
        lead = json_get_number(a, "tokens") - json_get_number(b, "tokens");
    return (lead < 0) - (lead > 0);
}

void pairs_rank(cJSON *pairs)
{
    size_t count = (size_t)cJSON_GetArraySize(pairs);
    AUTO_FREE cJSON **items = (cJSON **)memory_alloc(count + 1, sizeof(cJSON *));
    for (size_t i = 0; i < count; i++)
        items[i] = cJSON_DetachItemViaPointer(pairs, pairs->child);
    qsort((void *)items, count, sizeof(cJSON *), most_similar_first);
    for (size_t i = 0; i < count; i++) {
        if (i < PAIRS_MAX)
            cJSON_AddItemToArray(pairs, items[i]);
        else
            cJSON_Delete(items[i]);
    }
}
