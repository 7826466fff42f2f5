"""What is particular to the MACA and Ascend back ends, and to Ascend C."""

import math
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from cards import ASCEND_STARTER, PROBE, RMSNORM, VENDOR_HEADERS, few_calls, probe_kernel
from support import ROOT, copy_problem, judge, kjudge, starter, write

CANN = Path(os.environ.get("ASCEND_HOME_PATH", "/usr/local/Ascend/ascend-toolkit/latest"))
MACA = Path(os.environ.get("MACA_PATH", "/opt/maca"))


@pytest.mark.parametrize(
    ("vendor", "name", "folders"),
    [
        ("ascend", "CANN", [CANN / "include", CANN / "tools/mspti/include"]),
        ("maca", "the MACA SDK", [MACA / "include", MACA / "include/mcr", MACA / "include/common"]),
    ],
    ids=["ascend", "maca"],
)
def test_the_declarations_agree_with_the_toolkits_headers(vendor, name, folders):
    if not folders[0].exists():
        pytest.skip(f"{name} is not installed")
    includes = [f"-I{path}" for path in (ROOT, *folders)]
    source = ROOT / "tests/standin" / vendor / "declarations.cpp"
    subprocess.run(["g++", "-std=c++17", "-fsyntax-only", *includes, source], check=True)


def test_acls_declarations_agree_with_the_headers_that_torch_npu_ships():
    source = ROOT / "tests/standin/ascend/declarations.cpp"
    flags = ["-std=c++17", "-fsyntax-only", "-DWITHOUT_MSPTI", f"-I{ROOT}"]
    subprocess.run(["g++", *flags, f"-I{VENDOR_HEADERS}/acl", source], check=True)


def test_metax_cards_also_follow_cudas_variable(standin):
    environment = standin("maca", cards=3) | {"CUDA_VISIBLE_DEVICES": "2"}
    done = kjudge("devices", "maca:0", "--check", "--no-sandbox", env=environment)
    assert done.returncode == 0, done.stderr
    assert kjudge("devices", "maca:1", env=environment).returncode == 3


def test_triton_runs_through_torch_npu(standin):
    source = ASCEND_STARTER.with_name("starter_triton.py")
    options = ("--suite", "tiny", "--case", "1x4096", "--mode", "test")
    report = judge(RMSNORM, source, *options, env=standin("ascend"))
    assert (report["verdict"], report["device"]) == ("accepted", "ascend:0"), report["message"]


def test_init_writes_a_starter_that_is_right_at_every_kind_of_width(standin, tmp_path):
    done = kjudge("init", RMSNORM, "--lang", "ascendc", cwd=tmp_path)
    assert done.stdout.endswith(f"kjudge run {RMSNORM} {RMSNORM}.asc\n")
    # Around a block of halves and a repeat of floats, and the widest; around the number of cores.
    shapes = [(3, H) for H in (1, 2, 7, 8, 15, 16, 17, 63, 64, 65, 3037, 8191, 8192)]
    shapes += [(B, 33) for B in (1, 39, 40, 41, 512)]
    cases = [{"name": f"{B}x{H}", "values": {"B": B, "H": H}} for B, H in shapes]
    problem = copy_problem(RMSNORM, tmp_path / "edges", suites={"full": {"cases": cases}})
    report = judge(problem, tmp_path / f"{RMSNORM}.asc", "--mode", "test", env=standin("ascend"))
    assert (report["verdict"], report["output"]) == ("accepted", ""), report["message"]
    assert len(report["cases"]) == len(shapes)


@pytest.mark.parametrize(
    ("right", "wrong", "case", "words"),
    [
        ("Sqrt(total, total, 1)", "Sqrt(total, sums[1], 1)", "8x1024", "32-byte boundary"),
        ("for_scratch, H * sizeof(float)", "for_scratch, 32", "8x1024", "larger than its buffer"),
        ("for_terms, H * sizeof(float)", "for_terms, H * 36", "1x4096", "holds 192 KB"),
        (
            "DataCopyPad(target, row, row_of(H))",
            "DataCopy(target, row, H + 15)",
            "5x3037",
            "past its",
        ),
    ],
)
def test_the_stand_in_stops_a_kernel_that_breaks_the_cards_rules(
    standin, tmp_path, right, wrong, case, words
):
    source = write(tmp_path / "kernel.asc", ASCEND_STARTER.read_text().replace(right, wrong))
    options = ("--suite", "tiny", "--case", case, "--mode", "test")
    report = judge(RMSNORM, source, *options, env=standin("ascend"))
    assert report["verdict"] == "runtime_error"
    assert words in report["output"]


def test_the_910b4_is_scored_on_the_log_curve_with_a_warm_cache(standin, tmp_path):
    # The card's clock is made to read 8 us, unless the cache is cold.
    environment = standin("ascend", warm_kernel_ns=8000)
    options = ("--suite", "small", "--case", "256x1024", *few_calls(tmp_path, "ascend"))
    report = judge(RMSNORM, ASCEND_STARTER, *options, env=environment)
    assert (report["verdict"], report["device_model"]) == ("accepted", "Ascend910B4")
    assert report["peaks"] == {"gflops": 245.8e3, "gb_per_s": 800}
    assert set(report["cases"][0]["samples_us"]) == {8}
    assert report["score"] == pytest.approx(100 * math.log(15 / 8) / math.log(15 / 4.5), abs=0.01)


@pytest.mark.parametrize("line", ['#include "kernel_operator.h"', " # include <kernel_operator.h>"])
def test_cpp_that_includes_the_ascend_header_is_ascend_c(standin, tmp_path, line):
    text = probe_kernel(tmp_path, "", vendor="ascend").read_text().split("\n", 1)[1]
    files = (
        write(tmp_path / "kernel.cpp", f'#include "common.h"\n{text}'),
        write(tmp_path / "common.h", f"\ufeff{line}\r\n"),
    )
    report = judge(PROBE, *files, "--suite", "small", env=standin("ascend"))
    assert (report["verdict"], report["language"]) == ("accepted", "ascendc"), report["message"]


@pytest.mark.parametrize(
    ("line", "own"),
    [
        ("// #include <kernel_operator.h>", "other.h"),
        ('#include "my_kernel_operator.h"', "my_kernel_operator.h"),
        ('#include "kernel_operator.h"', "kernel_operator.h"),
    ],
)
def test_other_cpp_stays_on_the_cpu(standin, tmp_path, line, own):
    source = write(tmp_path / "kernel.cpp", f"{line}\n{starter(RMSNORM).read_text()}")
    options = ("--suite", "tiny", "--case", "1x4096", "--mode", "test")
    report = judge(RMSNORM, source, write(tmp_path / own, ""), *options, env=standin("ascend"))
    assert (report["verdict"], report["language"], report["device"]) == ("accepted", "cpp", "cpu")


def test_ascend_c_without_a_card_says_what_is_missing():
    if Path("/dev/davinci_manager").exists():
        pytest.skip("this needs a host with no Ascend card")
    done = kjudge("run", RMSNORM, ASCEND_STARTER)
    assert done.returncode == 3
    assert "this host cannot run ascendc: no Ascend driver is installed" in done.stderr


# One of CANN's operator projects, as the HPC101 lab hands them in


@pytest.fixture
def project(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "ascend_project", tmp_path / "ascendc")
    write(folder / "extension/custom_op.cpp", "#include <torch/extension.h>\n")
    write(folder / "setup.py", "import torch_npu\n")
    write(folder / "CMakeLists.txt", "project(opp)\n")
    return folder


def test_an_operator_project_is_ranked_as_it_stands(standin, tmp_path, project):
    options = ("--suite", "small", "--case", "256x1024", *few_calls(tmp_path, "ascend"))
    report = judge(RMSNORM, project, *options, env=standin("ascend"))
    assert (report["verdict"], report["language"]) == ("accepted", "ascendc"), report["message"]
    (case,) = report["cases"]
    assert [(each["name"], each["count"]) for each in case["launches"]] == [
        ("fused_add_rms_norm", 1)
    ]


def test_a_project_may_have_a_plain_tiling_struct_a_key_and_a_workspace(standin, project):
    write(project / "op_kernel/sizes.h", "struct Sizes { int batchSize, hiddenSize; float eps; };")
    host, kernel = (project / part / "fused_add_rms_norm.cpp" for part in ("op_host", "op_kernel"))
    tiling = """#include "sizes.h"
        #include "register/op_def_registry.h"
        #include "tiling/platform/platform_ascendc.h"
        namespace optiling { ge::graphStatus plan(gert::TilingContext *c) {
            auto x = c->GetInputShape(0)->GetStorageShape();
            *c->GetTilingData<Sizes>() = {int(x[0]), int(x[1]), *c->GetAttrs()->GetFloat(0)};
            c->SetTilingKey(platform_ascendc::PlatformAscendC(c->GetPlatformInfo()).GetCoreNumAiv());
            c->GetWorkspaceSizes(1)[0] = 1000;
            return c->SetBlockDim(1);
        } }
        struct """
    write(host, tiling + host.read_text().partition("\nstruct ")[2].replace("1e-6f", "100"))
    guard = """REGISTER_TILING_DEFAULT(Sizes);
        if (!TILING_KEY_IS(40) || !standin_owns(workspace, 1000) || sizeof(DTYPE_X) != 2) return;
        GET_TILING_DATA("""
    write(kernel, '#include "sizes.h"\n' + kernel.read_text().replace("GET_TILING_DATA(", guard))
    report = judge(RMSNORM, project, "--suite", "tiny", "--mode", "test", env=standin("ascend"))
    assert report["verdict"] == "accepted", report["message"]


@pytest.mark.parametrize(
    ("part", "right", "wrong", "verdict", "words"),
    [
        (
            "op_host",
            "s.set_eps",
            "s.set_epsilon",
            "compile_error",
            "op_host/fused_add_rms_norm.cpp:16",
        ),
        ("op_kernel", "__global__", "", "compile_error", "no .cpp file in op_kernel has a kernel"),
        (
            "op_host",
            "c->SetBlockDim(1)",
            "ge::GRAPH_FAILED",
            "runtime_error",
            "tiling function failed",
        ),
    ],
)
def test_a_projects_faults_are_named(standin, project, part, right, wrong, verdict, words):
    source = project / part / "fused_add_rms_norm.cpp"
    write(source, source.read_text().replace(right, wrong))
    report = judge(RMSNORM, project, "--suite", "tiny", "--mode", "test", env=standin("ascend"))
    assert report["verdict"] == verdict
    assert words in report["message"] + report["output"]


def test_a_projects_launcher_compiles_against_acls_own_headers():
    flags = ["-std=c++17", "-fsyntax-only", "-xc++", f"-I{VENDOR_HEADERS}/acl"]
    subprocess.run(["g++", *flags, ROOT / "judged/build/ascend/host.hpp"], check=True)
