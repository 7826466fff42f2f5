#include "judged/device/cuda.h"

#include <libgen.h>
#include <string.h>

#include "common/file.h"
#include "judged/device/cards.h"
#include "judged/device/toolkit.h"
#include "sandbox/runner/cuda/api.h"

#define PRELUDE_FILE ".prelude.cuh"
#define EXPORTS_FILE ".exports"

/* Weak, since every file of a submission gets it. */
static const char prelude[] =
    "#include <cuda_runtime.h>\n"
    "extern \"C\" __attribute__((weak)) const char *" CUDA_LAUNCH_ERROR "()\n"
    "{\n"
    "    cudaError_t status = cudaGetLastError();\n"
    "    return status == cudaSuccess ? nullptr : cudaGetErrorName(status);\n"
    "}\n";

/* What these cannot reach is dropped: a benchmark's main, say, with its calls into cuBLAS. */
static const char exports[] = "{ global: run_kernel; " CUDA_LAUNCH_ERROR "; local: *; };\n";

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
    *tools = (toolchain){.view.root = ROOT_COMPILER};
    if (!toolkit_add_program(&installed, "bin/nvcc", &tools->command, error))
        return false;
    text_list_add(&tools->view.paths, "%s", cuda_toolkit());
    file_match("/etc", "nvcc.profile", &tools->view.paths); /* Debian's package keeps it there */
    sources_add(&tools->own_files, PRELUDE_FILE, prelude, strlen(prelude));
    sources_add(&tools->own_files, EXPORTS_FILE, exports, strlen(exports));

    /* The suffix admits what only that generation has, such as wgmma. */
    const char *number = architecture + strlen("sm_");
    const char *suffix = strtol(number, NULL, 10) >= 90 ? "a" : "";
    text_list_add(&tools->command, "-gencode=arch=compute_%s%s,code=sm_%s%s", number, suffix,
                  number, suffix);
    text_list_add_words(
        &tools->command,
        "-O3 -std=c++17 --expt-relaxed-constexpr --extended-lambda -I. -shared "
        "-Xptxas -v -Xcompiler -fPIC,-ffunction-sections,-fdata-sections -include " PRELUDE_FILE
        " -x cu");
    /* Every symbol must come from the sources, the runtime or the driver, so not cuBLAS. */
    text_list_add_words(&tools->libraries, "-Xlinker -z,defs,-Bsymbolic,--as-needed,"
                                           "--gc-sections,--version-script=" EXPORTS_FILE
                                           ",--require-defined=run_kernel -lcuda");
    return true;
}

/* As 12 for 12.4; or 0 if its header does not say. */
static long toolkit_major_version(void)
{
    static const char mark[] = "#define CUDART_VERSION";
    CLEANUP(text_list_free) text_list headers = {0};
    CLEANUP(buffer_free) buffer header = {0};
    toolkit_match(&installed, "{include,targets/*/include}/cuda_runtime_api.h", &headers);
    if (headers.count == 0 || !file_read(headers.items[0], 16 << 20, &header, &(errmsg){0}))
        return 0;
    const char *line = strstr(buffer_text(&header), mark);
    return line ? strtol(line + strlen(mark), NULL, 10) / 1000 : 0;
}

/* A newer runtime refuses every launch, which would look like the kernel's fault. Within one major
 * version any driver will do, since kernels are built to machine code. */
bool cuda_suits_driver(const card_facts *card, errmsg *error)
{
    long built_for = toolkit_major_version(), driven = strtol(card->version, NULL, 10);
    return built_for <= driven ||
           FAIL(
               error,
               "the toolkit in %s is CUDA %ld, but NVIDIA's driver runs only up to CUDA %s: update "
               "the driver, or set CUDA_HOME to a CUDA %ld toolkit",
               cuda_toolkit(), built_for, card->version, driven);
}

static bool make_toolchain(const card_facts *card, bool for_profiler, toolchain *tools,
                           errmsg *error)
{
    if (!cuda_toolchain(card->architecture, tools, error) || !cuda_suits_driver(card, error))
        return false;
    if (for_profiler)
        text_list_add(&tools->command, "-lineinfo");
    return true;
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

/* It would otherwise lock the card's clocks, and leave them so for the next job if it were killed.
 */
static const char ncu_script[] =
    "\"$0\" --set full --clock-control none --target-processes all --profile-from-start off "
    "--launch-count 32 --force-overwrite --export profile.ncu-rep \"$@\" &&\n"
    "\"$0\" --import profile.ncu-rep --page details >" PROFILER_SUMMARY_FILE " &&\n"
    "mv profile.ncu-rep " PROFILER_RAW_FILE "\n";

static const profiler ncu = {.name = "ncu",
                             .program = "ncu",
                             .variable = "CUDA_HOME",
                             .below_variable = "nsight-compute*",
                             .below_root =
                                 "{usr/local/cuda/nsight-compute*,opt/nvidia/nsight-compute/*}",
                             .remedy = "install Nsight Compute, and put it on PATH",
                             .script = ncu_script,
                             .raw_suffix = "ncu-rep"};

static const known_card known_cards[] = {
    {"NVIDIA H100 80GB HBM3", {989e3, 3350}},
    {"NVIDIA H100 PCIe", {756e3, 2000}},
    {"NVIDIA H200", {989e3, 4800}},
    {"NVIDIA A100-SXM4-80GB", {312e3, 2039}},
    {"NVIDIA A100-SXM4-40GB", {312e3, 1555}},
    {"NVIDIA A100 80GB PCIe", {312e3, 1935}},
    {"NVIDIA A100-PCIE-40GB", {312e3, 1555}},
    {"NVIDIA GeForce RTX 4090", {165.2e3, 1008}},
    {0},
};

const device_kind kind_cuda = {CARDS_KIND,
                               .name = "cuda",
                               .targets = "accelerator cuda nvcc",
                               .profiler = &ncu,
                               .known_cards = known_cards,
                               .selector = "CUDA_VISIBLE_DEVICES",
                               .shares_memory = true,
                               .torch_device = "cuda",
                               .spin_file = "spin.cu",
                               .toolchain = make_toolchain,
                               .list_library_folders = list_library_folders,
                               .add_to_view = add_to_view};
