#include "judged/device/cuda.h"

#include <libgen.h>
#include <string.h>

#include "common/file.h"
#include "judged/build/recipe.h"
#include "judged/device/toolkit.h"
#include "sandbox/runner/cuda/api.h"

#define PRELUDE_FILE ".prelude.cuh"

/* Weak, since every file of a submission gets it. */
static const char prelude[] =
    "#include <cuda_runtime.h>\n"
    "extern \"C\" __attribute__((weak)) const char *" CUDA_LAUNCH_ERROR "()\n"
    "{\n"
    "    cudaError_t status = cudaGetLastError();\n"
    "    return status == cudaSuccess ? nullptr : cudaGetErrorName(status);\n"
    "}\n";

static toolkit installed = {
    .variables = "CUDA_HOME CUDA_PATH",
    .program = "nvcc",
    .usual = "usr/local/cuda",
    .holds = {"bin/nvcc", "{include,targets/*/include}/cuda_runtime.h"},
    .remedy = "nvcc is not installed: install the CUDA toolkit, and set CUDA_HOME if it is not on "
              "PATH or in /usr/local/cuda",
};

const char *cuda_toolkit(void)
{
    return toolkit_folder(&installed);
}

bool cuda_toolchain(const char *architecture, toolchain *tools, errmsg *error)
{
    *tools = (toolchain){.language = language_find("cuda", error),
                         .entry = "run_kernel",
                         .view.root = ROOT_COMPILER};
    if (!toolkit_add_program(&installed, "bin/nvcc", &tools->command, error))
        return false;
    text_list_add(&tools->view.paths, "%s", cuda_toolkit());
    file_match("/etc", "nvcc.profile", &tools->view.paths); /* Debian's package keeps it there */
    sources_add(&tools->own_files, PRELUDE_FILE, prelude, strlen(prelude));

    /* The suffix admits what only that generation has, such as wgmma. */
    const char *number = architecture + strlen("sm_");
    const char *suffix = strtol(number, NULL, 10) >= 90 ? "a" : "";
    text_list_add(&tools->command, "-gencode=arch=compute_%s%s,code=sm_%s%s", number, suffix,
                  number, suffix);
    text_list_add_words(&tools->command,
                        "-O3 -std=c++17 --expt-relaxed-constexpr --extended-lambda -I. -shared "
                        "-Xptxas -v -Xcompiler -fPIC -include " PRELUDE_FILE " -x cu");
    /* Every symbol must come from the sources, the runtime or the driver, so not cuBLAS. */
    text_list_add_words(&tools->libraries, "-Xlinker -z,defs,-Bsymbolic,--as-needed,"
                                           "--require-defined=run_kernel -lcuda");
    return true;
}

bool recipe_cuda(const recipe_order *order, program *built, outcome *result)
{
    CLEANUP(toolchain_free) toolchain tools;
    if (!cuda_toolchain(order->host->card->architecture, &tools, &result->message))
        return false;
    if (order->for_profiler)
        text_list_add(&tools.command, "-lineinfo");
    return recipe_compile(order, &tools, built, result);
}

/* Where container images put the host's driver. */
static void list_library_folders(text_list *folders)
{
    file_match("/usr/local/nvidia", "{lib64,lib}", folders);
}

/* Single libraries and not their folders, which also hold cuBLAS. */
static void add_to_view(const card_facts *card, sandbox_view *view)
{
    text_list_add_words(&view->nodes,
                        "/dev/nvidiactl /dev/nvidia-uvm /dev/nvidia-uvm-tools /dev/dxg");
    AUTO_FREE char *driver = text_copy(card->driver);
    file_match(dirname(driver), "lib{cuda,nvidia-*,dxcore}.so*", &view->paths);
    file_match("/usr/lib/wsl", "drivers", &view->paths);
    size_t first = view->paths.count;
    toolkit_match(&installed, "{extras/CUPTI/lib64,lib64,lib,lib/*-linux-gnu}/libcupti.so*",
                  &view->paths);
    if (view->paths.count > first)
        text_list_add(&view->environment, CUDA_CUPTI_VARIABLE "=%s", view->paths.items[first]);
}

const vendor vendor_cuda = {.selector = "CUDA_VISIBLE_DEVICES",
                            .list_library_folders = list_library_folders,
                            .add_to_view = add_to_view};
