/* Huawei's Ascend cards and the CANN toolkit, whose bisheng builds Ascend C for them. */
#include <string.h>

#include "common/file.h"
#include "judged/device/cards.h"
#include "judged/device/toolkit.h"
#include "sandbox/runner/ascend/api.h"

#define DRIVER "/usr/local/Ascend/driver"
#define PROGRAM_FOLDERS                                                                            \
    "{bin,compiler/ccec_compiler/bin,tools/{ccec_compiler,bisheng_compiler,bishengir}/bin}"
#define OPERATOR_LIBRARIES                                                                         \
    "{lib64,opp/built-in/op_impl/ai_core/tbe/op_api/lib/linux/*}/"                                 \
    "lib{opapi*,aclnn*,acl_cblas,acl_op_compiler}.so*"

extern const device_kind kind_ascend;

static toolkit cann = {
    .variables = "ASCEND_HOME_PATH ASCEND_TOOLKIT_HOME",
    .usual = "usr/local/Ascend/{cann,ascend-toolkit/latest}",
    .holds = {"lib64/libascendcl.so"},
    .remedy = "bisheng is not installed: install the CANN toolkit, and source its set_env.sh",
};

static void list_library_folders(text_list *folders)
{
    file_match(DRIVER, "lib64{,/common,/driver}", folders);
    toolkit_match(&cann, "lib64{,/plugin/opskernel,/plugin/nnengine}", folders);
}

/* Whole, since ACL loads plug-ins from it and reads its tables of chips. */
static void show_cann(sandbox_view *view)
{
    view->root = ROOT_COMPILER;
    const char *folder = toolkit_folder(&cann);
    if (!folder)
        return;
    /* "latest" is a folder of links into the versions beside it. */
    size_t tail = text_ends_with(folder, "/latest") ? strlen("/latest") : 0;
    text_list_add(&view->paths, "%.*s", (int)(strlen(folder) - tail), folder);
    text_list_add(&view->environment, "ASCEND_HOME_PATH=%s", folder);
    text_list_add(&view->environment, "ASCEND_TOOLKIT_HOME=%s", folder);
    text_list_add(&view->environment, "ASCEND_AICPU_PATH=%s", folder);
    text_list_add(&view->environment, "ASCEND_OPP_PATH=%s/opp", folder);
    toolkit_set_path(&cann, PROGRAM_FOLDERS, &view->environment);
    file_match(DRIVER, "{lib64,version.info}", &view->paths);
    file_match("/etc", "ascend_install.info", &view->paths);
}

static bool make_toolchain(const card_facts *card, bool for_profiler, toolchain *tools,
                           errmsg *error)
{
    if (!toolkit_add_program(&cann, PROGRAM_FOLDERS "/bisheng", &tools->command, error))
        return false;
    show_cann(&tools->view);
    cards_set_library_path(&kind_ascend, NULL, &tools->view.environment);
    text_list_add(&tools->command, "--npu-arch=%s", card->architecture);
    text_list_add(&tools->command, "-I%s/include", toolkit_folder(&cann));
    if (for_profiler)
        text_list_add(&tools->command, "-g");
    text_list_add_words(&tools->command, "-O2 -std=c++17 -I. -fPIC -shared -xasc");
    text_list_add(&tools->libraries, "-L%s/lib64", toolkit_folder(&cann));
    text_list_add_words(
        &tools->libraries,
        "-lruntime -lascendcl -ltiling_api -lplatform -lc_sec -lm -ldl " TOOLCHAIN_LINK_FOR_CLANG);
    toolkit_match(&cann, OPERATOR_LIBRARIES, &tools->withheld);
    return true;
}

static void add_to_view(const card_facts *card, sandbox_view *view)
{
    (void)card;
    text_list_add_words(&view->nodes, "/dev/davinci_manager /dev/devmm_svm /dev/hisi_hdc");
    show_cann(view);
    /* torch_npu would launch from a thread of its own, after the runner has waited for the card.
     * CANN would start eight compilers at a time. */
    text_list_add_words(&view->environment, "TASK_QUEUE_ENABLE=0 TE_PARALLEL_COMPILER=1");
    /* triton-ascend precompiles ATen's headers into 384 MB, and 3.2.0 cannot be told not to. */
    text_list_add(&view->environment, "TRITON_DISABLE_PRECOMPILE=1");
    view->library_disk_bytes = 512 << 20;
}

static void list_tracers(text_list *libraries)
{
    toolkit_match(&cann, "{lib64,tools/mspti/lib64}/libmspti.so", libraries);
}

/* It refuses a folder that others can write. With several launches, each has a folder of its own
 * and the tables' names gain a time. */
static const char msprof_script[] =
    "mkdir -m 700 profile &&\n"
    "\"$0\" op --launch-count=32 --output=\"$PWD/profile\" \"$@\" &&\n"
    "find profile -name 'OpBasicInfo*.csv' -o -name 'PipeUtilization*.csv' | sort |\n"
    "    while read -r table; do echo \"${table#profile/*/}:\" && head -n 5 \"$table\"; done "
    ">" PROFILER_SUMMARY_FILE " &&\n"
    "tar -czf " PROFILER_RAW_FILE " profile\n";

static const profiler msprof = {.name = "msprof op",
                                .program = "msprof",
                                .variable = "ASCEND_HOME_PATH",
                                .below_variable = ".",
                                .below_root = "usr/local/Ascend/ascend-toolkit/latest",
                                .remedy = "install the CANN toolkit, and source its set_env.sh",
                                .script = msprof_script,
                                .raw_suffix = "msprof.tar.gz"};

static const known_card known_cards[] = {
    {"Ascend910B4", {245.8e3, 800}},
    {0},
};

const device_kind kind_ascend = {CARDS_KIND,
                                 .name = "ascend",
                                 .targets = "accelerator ascendc",
                                 .profiler = &msprof,
                                 .known_cards = known_cards,
                                 .selector = ASCEND_SELECTOR,
                                 .numbers_by_nodes = true,
                                 .torch_device = "npu",
                                 .python_packages = "torch_npu",
                                 .spin_file = "spin.asc",
                                 .toolchain = make_toolchain,
                                 .list_library_folders = list_library_folders,
                                 .add_to_view = add_to_view,
                                 .list_tracers = list_tracers};
