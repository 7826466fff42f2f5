#include "sandbox/runner/backend.h"

#include <dlfcn.h>
#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "sandbox/runner/failure.h"

#define X(name) &backend_##name,
static const backend *const backends[] = {VENDORS(X)};
#undef X

const backend *backend_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(backends); i++) {
        if (strcmp(backends[i]->name, name) == 0)
            return backends[i];
    }
    runner_failf(FAILURE_RUNTIME, "this runner has no back end for %s", name);
}

void backend_suspect_nodes(const backend *self)
{
    char text[256] = "";
    glob_t found = {0};
    if (self)
        glob(self->nodes, GLOB_BRACE, NULL, &found);
    for (size_t i = 0; !*text && i < found.gl_pathc; i++) {
        if (access(found.gl_pathv[i], R_OK | W_OK) < 0 && errno == EACCES)
            snprintf(text, sizeof text,
                     "; this user may not open %s: give that file's group read and write, and put "
                     "kjudge's user in it",
                     found.gl_pathv[i]);
    }
    globfree(&found);
    runner_add_to_failures(text);
}

void backend_bind(void *library, const char *what, const backend_symbol *symbols)
{
    if (!library)
        runner_failf(FAILURE_RUNTIME, "%s (%s)", what, dlerror());
    for (; symbols->name; symbols++) {
        void *function = dlsym(library, symbols->name);
        if (!function)
            runner_failf(FAILURE_RUNTIME, "the vendor's library is too old (%s)", dlerror());
        memcpy(symbols->slot, &function, sizeof function);
    }
}

void backend_locate(const void *function, card_facts *facts)
{
    Dl_info found;
    if (dladdr(function, &found))
        snprintf(facts->driver, sizeof facts->driver, "%s", found.dli_fname);
}

void backend_select(const char *visible, int index, card_facts *facts)
{
    for (int i = 0; visible && i < index; i++) {
        visible = strchr(visible, ',');
        visible = visible ? visible + 1 : NULL;
    }
    if (visible && *visible)
        snprintf(facts->selector, sizeof facts->selector, "%.*s", (int)strcspn(visible, ","),
                 visible);
    else
        snprintf(facts->selector, sizeof facts->selector, "%d", index);
}

void backend_confirm_card(const backend *self)
{
    const char *wanted = getenv(CARD_VARIABLE);
    card_facts first = {.identity = "no card"};
    if (self->count_cards() > 0)
        self->describe(0, &first);
    if (wanted && strcmp(first.identity, wanted) != 0)
        runner_failf(FAILURE_RUNTIME, "the driver shows this job %s in place of %s", first.identity,
                     wanted);
}

void *backend_kernel(void)
{
    static void *kernel;
    static bool sought;
    if (!sought)
        kernel = dlopen("./" RUNNER_KERNEL_FILE, RTLD_NOW | RTLD_NOLOAD);
    sought = true;
    return kernel;
}

void backend_fail(bool is_out_of_memory, const char *function, const char *name, int status,
                  const char *cure)
{
    runner_failf(is_out_of_memory ? FAILURE_MEMORY : FAILURE_RUNTIME, "%s gave %s (%d)%s%s",
                 function, name ? name : "an unknown error", status, cure ? ": " : "",
                 cure ? cure : "");
}
