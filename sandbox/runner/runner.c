/* kjudge-runner: loads a compiled kernel inside the sandbox, and calls it whenever the judge asks.
 * `kjudge-runner BACKEND` lists that vendor's cards, so that the judge never loads a driver.
 * `kjudge-runner BACKEND IDENTITY` answers each byte of its input with whether that card is
 * throttled, as 1 or 0. */
#include <dlfcn.h>
#include <stdio.h>

#include "sandbox/runner/backend.h"
#include "sandbox/runner/failure.h"
#include "sandbox/runner/invoke.h"
#include "sandbox/runner/serve.h"

enum { LIST_WITHIN_S = 60 };

static void empty_kernel(void) {}

static invocation kernel = {.entry = (void *)empty_kernel};

static void load(void)
{
    void *library = dlopen("./" RUNNER_KERNEL_FILE, RTLD_NOW | RTLD_LOCAL);
    kernel.entry = library ? dlsym(library, "run_kernel") : NULL;
    if (!kernel.entry) {
        fprintf(stderr, "cannot load the kernel: %s\n", dlerror());
        _exit(1);
    }
}

static void bind(const runner_case *next, void *const *tensors)
{
    invoke_bind(&kernel, next, tensors);
}

static void call(void)
{
    invoke(&kernel);
}

static int list_cards(const backend *vendor)
{
    alarm(LIST_WITHIN_S);
    backend_suspect_nodes(vendor);
    int count = vendor->count_cards();
    if (count == 0)
        runner_fail(FAILURE_RUNTIME, "its driver shows no card");
    for (int i = 0; i < count; i++) {
        card_facts facts = {0};
        vendor->describe(i, &facts);
        printf("\n" CARD_LINE);
#define X(field) printf("\t%s", facts.field);
        CARD_FIELDS(X)
#undef X
        printf("\n");
    }
    return fflush(stdout) != 0;
}

static int watch_card(const backend *vendor, const char *identity)
{
    for (char byte; vendor->is_throttled && read(STDIN_FILENO, &byte, 1) == 1;) {
        if (write(STDOUT_FILENO, vendor->is_throttled(identity) ? "1" : "0", 1) != 1)
            return 1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 2)
        return watch_card(backend_named(argv[1]), argv[2]);
    if (argc > 1)
        return list_cards(backend_named(argv[1]));
    runner_serve(&(runner_front){.load = load, .bind = bind, .call = call});
}
