/* The front end that runs a kernel on the emulator. Its one argument ends the message about
 * something that is not emulated. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "emulator/cuda/runtime/emu.h"
#include "sandbox/runner/invoke.h"
#include "sandbox/runner/serve.h"

static const char *about_compiler;
static invocation kernel;
static runner_case current;
static void *shared_pages[RUNNER_MAX_ARGUMENTS], *on_device[RUNNER_MAX_ARGUMENTS];

static void fault(const char *message)
{
    runner_fail(FAILURE_RUNTIME, message);
}

static void unsupported(const char *what)
{
    runner_failf(FAILURE_CANNOT_RUN, "the emulator cannot run %s; %s", what, about_compiler);
}

static void load(void)
{
    emu_explain_signals();
    void *library = dlopen("./" RUNNER_KERNEL_FILE, RTLD_NOW | RTLD_LOCAL);
    kernel.entry = library ? dlsym(library, "run_kernel") : NULL;
    if (!kernel.entry)
        runner_failf(FAILURE_RUNTIME, "cannot load the kernel: %s", dlerror());
}

static void bind(const runner_case *next, void *const *tensors)
{
    current = *next;
    for (int i = 0; i < current.argument_count; i++) {
        const runner_argument *each = &current.arguments[i];
        uint64_t elements = 1;
        for (int axis = 0; axis < each->rank; axis++)
            elements *= (uint64_t)each->shape[axis];
        shared_pages[i] = tensors[i];
        on_device[i] = !tensors[i] ? NULL
                                   : emu_tensor_create(each->name, each->bytes,
                                                       elements ? each->bytes / elements : 0,
                                                       each->region == REGION_INPUTS);
    }
    invoke_bind(&kernel, next, on_device);
}

static void call(void)
{
    if (!kernel.entry)
        return;
    for (int i = 0; i < current.argument_count; i++) {
        if (on_device[i])
            memcpy(on_device[i], shared_pages[i], current.arguments[i].bytes);
    }
    emu_call_begin(kernel.entry, current.order_seed++);
    invoke(&kernel);
    runner_hint(emu_call_end());
    for (int i = 0; i < current.argument_count; i++) {
        if (current.arguments[i].region == REGION_OUTPUTS)
            memcpy(shared_pages[i], on_device[i], current.arguments[i].bytes);
    }
}

static void unbind(void)
{
    for (int i = 0; i < current.argument_count; i++) {
        if (on_device[i])
            emu_tensor_free(on_device[i]);
    }
}

int main(int argc, char **argv)
{
    about_compiler = argv[argc - 1];
    if (!emu_start(&(emu_hooks){fault, unsupported, argv[0], "./" RUNNER_KERNEL_FILE})) {
        perror("the emulator cannot reserve its address space");
        return 1;
    }
    runner_serve(&(runner_front){.load = load, .bind = bind, .call = call, .unbind = unbind});
}
