#include "judged/build.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistr.h>

#include "common/file.h"
#include "judged/cores.h"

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

static int open_source(const source_file *file, errmsg *error)
{
    CLEANUP(buffer_free) buffer copy = {0};
    buffer_append(&copy, file->bytes, file->size);
    defuse_false_backslashes(copy.data, copy.size);
    return file_in_memory(copy.data, copy.size, error);
}

static sandbox *start_compiler(const build_order *order, const confinement *rules, errmsg *error)
{
    CLEANUP(text_list_free) text_list command = {0};
    language_build_command(order->language, order->sources, OUTPUT, &command);
    text_list_add(&command, "-Wl,--require-defined=%s", order->entry);
    text_list_add_words(&command, order->extra_flags ? order->extra_flags : "");

    AUTO_FREE sandbox_file *files = memory_alloc(order->sources->count, sizeof *files);
    sandbox_spec spec = {.command = &command,
                         .files = files,
                         .channel = -1,
                         .root = order->root,
                         .cores = &cores_plan()->all,
                         .limits = confinement_limits(rules, rules->limits.compile_memory_bytes),
                         .unconfined = rules->unconfined};
    for (; spec.file_count < order->sources->count; spec.file_count++) {
        const source_file *source = &order->sources->files[spec.file_count];
        files[spec.file_count] = (sandbox_file){source->name, open_source(source, error)};
        if (files[spec.file_count].fd < 0)
            break;
    }
    sandbox *box = spec.file_count == order->sources->count ? sandbox_start(&spec, error) : NULL;
    for (size_t i = 0; i < spec.file_count; i++)
        close(files[i].fd);
    return box;
}

/* The first line of the log that says what is wrong. */
static bool reject_by_log(const build_order *order, const buffer *log, outcome *result)
{
    static const char *const signs[] = {"error: ", "Error: ", "undefined reference to ",
                                        "multiple definition of ", "out of memory"};
    AUTO_FREE char *text = text_printable(log->data, log->size);
    AUTO_FREE char *no_entry = text_format("required symbol `%s' not defined", order->entry);
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        /* The compiler indents the source lines that it quotes. */
        if (*line == ' ')
            continue;
        if (strstr(line, no_entry))
            return REJECT(result, VERDICT_COMPILE_ERROR,
                          "%s is not defined: it must not be static, and in C++ it needs "
                          "extern \"C\"",
                          order->entry);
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

static bool compile(const build_order *order, const confinement *rules, buffer *library,
                    buffer *log, outcome *result)
{
    errmsg *error = &result->message;
    if (!file_exists(order->language->compiler))
        return FAIL(error, "%s is not installed; deploy/install-deps installs it",
                    order->language->compiler);
    CLEANUP(sandbox_free_at) sandbox *box = start_compiler(order, rules, error);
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
        return reject_by_log(order, log, result);
    /* The runner's working folder has to hold it, with room to spare. */
    return sandbox_take_file(box, OUTPUT, (size_t)rules->limits.disk_bytes / 4, library, error) ||
           REJECT(result, VERDICT_COMPILE_ERROR, "the built library is unusable: %s", error->text);
}

bool build_library(const build_order *order, const confinement *rules, buffer *library, buffer *log,
                   outcome *result)
{
    if (compile(order, rules, library, log, result))
        return true;
    if (result->verdict != VERDICT_COMPILE_ERROR)
        return false;
    /* A source can make the log say anything, so a broken toolchain is told by a control. */
    CLEANUP(sources_free) source_list sources = {0};
    sources_add(&sources, "control", order->language->control, strlen(order->language->control));
    build_order control = {order->language, &sources, "run_kernel", NULL, order->root};
    confinement roomy = confinement_for_trusted(rules);
    CLEANUP(buffer_free) buffer built = {0}, said = {0};
    outcome of_control = OUTCOME_UNDECIDED;
    if (compile(&control, &roomy, &built, &said, &of_control) ||
        of_control.verdict == VERDICT_TIME_LIMIT)
        return false;
    return REJECT(result, VERDICT_JUDGE_ERROR,
                  "this host cannot build even a trivial kernel (%.500s); see 'kjudge doctor'",
                  of_control.message.text);
}
