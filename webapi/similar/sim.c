#include "webapi/similar/sim.h"

#include <string.h>
#include <sys/wait.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"

#define PROGRAM "sim_c++"

/* In processor time, so that a busy host does not fail the search. */
#define LIMITS "--cpu=120 --as=4000000000"

enum { MAX_OUTPUT_BYTES = 256 << 20, NOT_FOUND = 127 };

bool sim_write(const char *folder, size_t file, const token_list *list, errmsg *error)
{
    CLEANUP(buffer_free) buffer text = {0};
    for (const code_token *token = list->tokens; token != list->tokens + list->count; token++) {
        const char *word = list->words.data + token->word;
        buffer_append(&text, word, strcspn(word, "\n") + 1);
    }
    /* The detector ends no run on a name, so equal files would differ by their last few tokens. */
    buffer_printf(&text, "}\n");
    AUTO_FREE char *path = text_format("%s/%zu", folder, file);
    unlink(path);
    return file_create(path, buffer_text(&text), text.size, error);
}

/* Reads "12: line 8-34". */
static bool read_span(const char *text, sim_span *span)
{
    char *end;
    span->file = (uint32_t)strtoul(text, &end, 10);
    if (!text_starts_with(end, ": line "))
        return false;
    span->start = (uint32_t)strtoul(end + strlen(": line "), &end, 10) - 1;
    if (*end != '-')
        return false;
    span->end = (uint32_t)strtoul(end + 1, NULL, 10);
    return true;
}

/* A run is a line with two spans, and a bar between them. */
static void read_runs(char *output, sim_runs *runs)
{
    size_t most = runs->count + 1;
    for (const char *bar = output; (bar = strchr(bar, '|')); bar++)
        most++;
    runs->items = memory_resize(runs->items, most, sizeof *runs->items);
    for (char *line; (line = strsep(&output, "\n"));) {
        const char *bar = strchr(line, '|');
        sim_span a, b;
        if (bar && read_span(line, &a) && read_span(bar + 1, &b))
            runs->items[runs->count++] = a.file < b.file ? (sim_run){{a, b}} : (sim_run){{b, a}};
    }
}

bool sim_compare(const char *folder, const size_t *files, size_t count, sim_search search,
                 sim_runs *runs, errmsg *error)
{
    /* -r is the shortest run. It is lower for the starter, which edits cut into pieces. */
    static const char *const options[] = {[SIM_WITH_LAST] = "-S -r 16",
                                          [SIM_BEST_MATCH] = "-s -r 24",
                                          [SIM_EACH_PAIR] = "-s -e -r 24"};
    CLEANUP(text_list_free) text_list command = {0};
    text_list_add_words(&command, "env -C");
    text_list_add(&command, "%s", folder);
    text_list_add_words(&command, "prlimit " LIMITS " " PROGRAM " -n -T");
    text_list_add_words(&command, options[search]);
    for (size_t i = 0; i < count; i++) {
        if (search == SIM_WITH_LAST && i == count - 1)
            text_list_add(&command, "/");
        text_list_add(&command, "%zu", files[i]);
    }
    CLEANUP(buffer_free) buffer output = {0};
    buffer_append(&output, "", 0);
    int status = process_ask(&command, MAX_OUTPUT_BYTES, &output, error);
    if (status < 0)
        return false;
    if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_FOUND)
        return FAIL(error, "the server has no " PROGRAM "; install the package similarity-tester");
    if (status != 0)
        return FAIL(error, PROGRAM " failed, or went over its limits (" LIMITS ")");
    read_runs(output.data, runs);
    return true;
}
