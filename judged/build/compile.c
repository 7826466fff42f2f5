#include "judged/build/compile.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistr.h>

#include "common/file.h"
#include "judged/build/sandbox_files.h"
#include "judged/device/cores.h"

/* No source's name starts with a dot. */
#define OUTPUT ".kernel.so"

/* In GBK, Big5 and Shift JIS a character's second byte can be that of a backslash. At the end of a
 * // comment the compiler would take it for one, and silently drop the next line of code. */
static void defuse_false_backslashes(char *bytes, size_t size)
{
    if (!u8_check((const uint8_t *)bytes, size))
        return;
    for (size_t i = 0; i + 1 < size; i++) {
        if ((uint8_t)bytes[i] < 0x81 || (uint8_t)bytes[i + 1] < 0x40)
            continue;
        if (bytes[++i] == '\\' && strchr("\r\n", bytes[i + 1 + strspn(bytes + i + 1, " \t")]))
            bytes[i] = '?';
    }
}

static const char gcc_flags[] =
    "-O3 -march=native -fopenmp -fPIC -shared -pipe -I. -fmax-errors=20"
    /* As in a program: the kernel's own functions can be inlined, and are never replaced by the
     * C library's of the same name. */
    " -fno-semantic-interposition -Wl,-Bsymbolic"
    /* Every symbol must come from the sources or the language's own libraries, so not a BLAS. */
    " -Wl,-z,defs"
    /* Nothing here uses -flto, and the linker is slow to load its plug-in. */
    " -fno-use-linker-plugin";

/* Ubuntu 22.04's default is a link to GCC 11, which has no _Float16, and 12 stands beside it. */
static void add_gcc(const char *usual, text_list *command)
{
    enum { OLDEST = 12 };
    AUTO_FREE char *real = realpath(usual, NULL);
    const char *dash = real ? strrchr(real, '-') : NULL;
    long version = dash ? strtol(dash + 1, NULL, 10) : 0;
    AUTO_FREE char *newer = text_format("%s-%d", usual, OLDEST);
    text_list_add(command, "%s",
                  version > 0 && version < OLDEST && file_exists(newer) ? newer : usual);
}

toolchain compile_gcc_toolchain(const language *chosen, const char *entry, sandbox_root root)
{
    toolchain tools = {.view.root = root};
    add_gcc(chosen->compiler, &tools.command);
    text_list_add_words(&tools.command, gcc_flags);
    /* A small build otherwise spends nearly a tenth of its time growing and trimming heaps. */
    text_list_add(&tools.view.environment, "GLIBC_TUNABLES=glibc.malloc.top_pad=%d", 16 << 20);
    text_list_add(&tools.libraries, "-Wl,--require-defined=%s", entry);
    text_list_add_words(&tools.libraries, "-Wl,--as-needed -latomic -lm");
    return tools;
}

/* The vendors' compilers hand names on to a shell, or split them at commas. */
static bool check_names(const language *chosen, const source_list *sources, outcome *result)
{
    for (size_t i = 0; !chosen->compiler && i < sources->count; i++) {
        const char *bad = strpbrk(sources->files[i].name, "$`\",");
        if (bad)
            return REJECT(result, VERDICT_COMPILE_ERROR,
                          "the compiler cannot take a file name with %c in it: rename %s", *bad,
                          sources->files[i].name);
    }
    return true;
}

sandbox *compile_start(const compile_order *order, outcome *result)
{
    const toolchain *tools = order->tools;
    const source_list *sources = order->sources;
    const confinement *rules = order->rules;
    errmsg *error = &result->message;
    if (!file_exists(tools->command.items[0])) {
        errmsg_set(error, "%s is not installed; deploy/install-deps installs it",
                   tools->command.items[0]);
        return NULL;
    }
    CLEANUP(text_list_free) text_list command = {0};
    text_list_add_all(&command, &tools->command);
    text_list_add_all(&command, order->units);
    text_list_add_words(&command, "-o " OUTPUT);
    text_list_add_all(&command, &tools->libraries);

    CLEANUP(sources_free) source_list copies = {0};
    for (size_t i = 0; i < sources->count; i++) {
        sources_add(&copies, sources->files[i].name, sources->files[i].bytes,
                    sources->files[i].size);
        defuse_false_backslashes(copies.files[i].bytes, copies.files[i].size);
    }
    CLEANUP(sandbox_files_close) sandbox_files files = {0};
    if (!check_names(order->language, sources, result) ||
        !sandbox_files_add(&files, &copies, error) ||
        !sandbox_files_add(&files, &tools->own_files, error))
        return NULL;
    sandbox_spec spec = {.command = &command,
                         .files = files.files,
                         .file_count = files.count,
                         .channel = -1,
                         .view = &tools->view,
                         .cores = &cores_plan()->all,
                         .limits = confinement_limits(rules, rules->limits.compile_memory_bytes),
                         .unconfined = rules->unconfined};
    return sandbox_start(&spec, error);
}

/* In the words of GNU ld, to each way of asking for it, and of lld. */
static bool says_no_entry(const char *line, const char *entry)
{
    static const char *const wordings[][2] = {{"required symbol `", "' not defined"},
                                              {"undefined symbol `", "' referenced in expression"},
                                              {"symbol not found: ", ""}};
    for (size_t i = 0; i < COUNT_OF(wordings); i++) {
        AUTO_FREE char *words = text_format("%s%s%s", wordings[i][0], entry, wordings[i][1]);
        if (strstr(line, words))
            return true;
    }
    return false;
}

/* The first line of the log that says what is wrong. */
static bool reject_by_log(const char *entry, const buffer *log, outcome *result)
{
    static const char *const signs[] = {"error: ",
                                        "Error: ",
                                        "undefined reference to ",
                                        "multiple definition of ",
                                        "out of memory",
                                        " error   : ",
                                        " fatal   : "};
    AUTO_FREE char *text = text_printable(log->data, log->size);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        /* The compiler indents the source lines that it quotes. */
        if (*line == ' ')
            continue;
        if (says_no_entry(line, entry))
            return REJECT(result, VERDICT_COMPILE_ERROR,
                          "%s is not defined: it must not be static, and in C++ it needs "
                          "extern \"C\"",
                          entry);
        if (strstr(line, strsignal(SIGXFSZ)) || strstr(line, strerror(ENOSPC)))
            return REJECT(result, VERDICT_COMPILE_ERROR,
                          "the build filled its working folder: look for a huge initialised array");
        for (size_t i = 0; i < COUNT_OF(signs); i++) {
            if (strstr(line, signs[i]))
                return REJECT(result, VERDICT_COMPILE_ERROR, "%.600s", line);
        }
    }
    return REJECT(result, VERDICT_COMPILE_ERROR, "the build failed; its log says why");
}

static bool await_compiler(sandbox *started, const compile_order *order, buffer *library,
                           buffer *log, outcome *result)
{
    const confinement *rules = order->rules;
    errmsg *error = &result->message;
    CLEANUP(sandbox_free_at) sandbox *box = started;
    if (!box)
        return false;
    sandbox_state state = sandbox_wait(box, confinement_deadline(rules, rules->limits.compile_s));
    buffer_append(log, sandbox_output(box)->data, sandbox_output(box)->size);

    if (state == SANDBOX_BROKEN)
        return FAIL(error, "%s", sandbox_ending(box));
    if (state == SANDBOX_OVER_TIME)
        return confinement_in_time(rules, result) &&
               REJECT(result, VERDICT_COMPILE_ERROR,
                      "the compiler took longer than the limit of %g s", rules->limits.compile_s);
    if (state != SANDBOX_EXITED)
        return REJECT(result, VERDICT_COMPILE_ERROR, "the compiler %s", sandbox_ending(box));
    if (sandbox_status(box) != 0)
        return reject_by_log(order->entry, log, result);
    /* The runner's working folder has to hold it, with room to spare. */
    return sandbox_take_file(box, OUTPUT, (size_t)rules->limits.disk_bytes / 4, library, error) ||
           REJECT(result, VERDICT_COMPILE_ERROR, "the built library is unusable: %s", error->text);
}

/* A source can make the log say anything, so a broken toolchain is told by a probe. */
static bool blame_broken_toolchain(const compile_order *order, outcome *result)
{
    const language *own = order->language;
    AUTO_FREE char *name =
        text_format("probe%.*s", (int)strcspn(own->extensions, " "), own->extensions);
    /* A problem's plug-in has another entry. */
    AUTO_FREE char *text = text_format("#define run_kernel %s\n%s", order->entry, own->probe);
    CLEANUP(sources_free) source_list sources = {0};
    sources_add(&sources, name, text, strlen(text));
    confinement roomy = confinement_for_trusted(order->rules);
    CLEANUP(text_list_free) text_list units = {0};
    text_list_add(&units, "%s", name);
    compile_order probe = {order->tools, own, order->entry, &sources, &units, &roomy};
    CLEANUP(buffer_free) buffer built = {0}, said = {0};
    outcome of_probe = OUTCOME_UNDECIDED;
    if (await_compiler(compile_start(&probe, &of_probe), &probe, &built, &said, &of_probe) ||
        of_probe.verdict == VERDICT_TIME_LIMIT)
        return false;
    return REJECT(result, VERDICT_JUDGE_ERROR,
                  "this host cannot build even a trivial kernel (%.500s); see 'kjudge doctor'",
                  of_probe.message.text);
}

bool compile_finish(sandbox *box, const compile_order *order, buffer *library, buffer *log,
                    outcome *result)
{
    return await_compiler(box, order, library, log, result) ||
           (result->verdict == VERDICT_COMPILE_ERROR && blame_broken_toolchain(order, result));
}

bool compile_library(const compile_order *order, buffer *library, buffer *log, outcome *result)
{
    sandbox *box = compile_start(order, result);
    return box && compile_finish(box, order, library, log, result);
}
