/* MetaX's cards and the MACA SDK, whose cu-bridge builds CUDA source for them. */
#include "common/file.h"
#include "judged/device/cards.h"
#include "judged/device/toolkit.h"
#include "sandbox/runner/maca/api.h"

#define BRIDGE "tools/cu-bridge"
#define OPERATOR_LIBRARIES "lib/libmc{blas,dnn,fft,FlashAttn,solver,sparse,tlass}*.so*"

extern const device_kind kind_maca;

static toolkit sdk = {
    .variables = "MACA_PATH",
    .usual = "opt/maca",
    .holds = {"lib/libmcruntime.so"},
    .remedy = "cucc is not installed: install the MACA SDK with its cu-bridge, and set MACA_PATH "
              "if it is not in /opt/maca",
};

static void list_library_folders(text_list *folders)
{
    toolkit_match(&sdk, "{lib,mxgpu_llvm/lib,ompi/lib,ucx/lib," BRIDGE "/lib}", folders);
    file_match("/opt/mxdriver", "lib", folders);
}

/* The runtime needs the compiler too: it rebuilds a kernel whose blocks have over 512 threads. */
static void show_sdk(const card_facts *card, sandbox_view *view)
{
    view->root = ROOT_COMPILER;
    file_match("/opt", "mxdriver", &view->paths);
    const char *folder = toolkit_folder(&sdk);
    if (!folder)
        return;
    text_list_add(&view->paths, "%s", folder);
    text_list_add(&view->environment, "MACA_PATH=%s", folder);
    text_list_add(&view->environment, "MACA_CLANG_PATH=%s/mxgpu_llvm/bin", folder);
    text_list_add(&view->environment, "CUCC_PATH=%s/" BRIDGE, folder);
    text_list_add(&view->environment, "CUDA_PATH=%s/" BRIDGE, folder);
    /* Or cucc would ask the card, which a build is not shown. */
    text_list_add(&view->environment, "CUCC_TARGETS=%s", card->architecture);
    toolkit_set_path(&sdk, "{bin,mxgpu_llvm/bin," BRIDGE "/bin," BRIDGE "/tools}",
                     &view->environment);
}

static bool make_toolchain(const card_facts *card, bool for_profiler, toolchain *tools,
                           errmsg *error)
{
    (void)for_profiler;
    if (!toolkit_add_program(&sdk, BRIDGE "/bin/cucc", &tools->command, error))
        return false;
    show_sdk(card, &tools->view);
    cards_set_library_path(&kind_maca, NULL, &tools->view.environment);
    /* sm_80 only sets __CUDA_ARCH__, to what MetaX's own libraries are built with. */
    text_list_add_words(&tools->command,
                        "-O3 -std=c++17 --expt-relaxed-constexpr --expt-extended-lambda -I. "
                        "-gencode arch=compute_80,code=sm_80 -fno-strict-aliasing -shared "
                        "--compiler-options -fPIC -x maca");
    text_list_add_words(&tools->libraries, TOOLCHAIN_LINK_FOR_CLANG);
    toolkit_match(&sdk, OPERATOR_LIBRARIES, &tools->withheld);
    return true;
}

static void add_to_view(const card_facts *card, sandbox_view *view)
{
    text_list_add_words(&view->nodes, "/dev/mxcd");
    show_sdk(card, view);
}

/* It runs from its own folder and writes there, so it gets one of links. A second pass would start
 * the runner again. The report may appear only after it has returned. */
static const char mcprofiler_script[] =
    "work=$PWD\n"
    "cp -Rs \"${0%/*}\" .tool && cd .tool &&\n"
    "./mcProfiler perf_exec --cmdline \"$*\" --cwd \"$work\" --casename kjudge --per-kernel "
    "--single-pass --output \"$work/profile\" && cd \"$work\" || exit\n"
    "until [ -n \"$(find profile -name report.txt.json)\" ]; do sleep 1; done\n"
    "find profile -name '*.txt' | sort |\n"
    "    while read -r text; do echo \"${text##*/}:\" && cat \"$text\"; done "
    ">" PROFILER_SUMMARY_FILE " &&\n"
    "tar -czf " PROFILER_RAW_FILE " profile\n";

static const profiler mcprofiler = {.name = "mcProfiler",
                                    .program = "mcProfiler",
                                    .variable = "MACA_PATH",
                                    .below_variable = "restricted/Tools/mcProfiler/mcProfiler*",
                                    .below_root = "opt/mcProfiler*",
                                    .remedy = "install it from MetaX, and put its folder on PATH",
                                    .script = mcprofiler_script,
                                    .raw_suffix = "mcprofiler.tar.gz"};

static const known_card known_cards[] = {
    {"MetaX C500", {280e3, 1843}},
    {0},
};

const device_kind kind_maca = {CARDS_KIND,
                               .name = "maca",
                               .targets = "accelerator cuda",
                               .profiler = &mcprofiler,
                               .known_cards = known_cards,
                               .selector = MACA_SELECTOR,
                               .numbers_by_nodes = true,
                               .torch_device = "cuda",
                               .toolchain = make_toolchain,
                               .list_library_folders = list_library_folders,
                               .add_to_view = add_to_view};
