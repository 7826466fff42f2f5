"""What every accelerator's back end must do, against its stand-in driver."""

import json
from pathlib import Path

import pytest
from cards import (
    ASCEND_STARTER,
    HONEST,
    PROBE,
    RMSNORM,
    few_calls,
    pretend_nodes,
    probe_kernel,
    spin,
    with_metax_in_sysfs,
)
from standin import VENDORS
from support import judge, kjudge, settings_file, starter, write

every_vendor = pytest.mark.parametrize("vendor", VENDORS)
later_vendors = pytest.mark.parametrize("vendor", ["maca", "ascend"])


@pytest.mark.parametrize(
    ("device", "maker", "node"),
    [
        ("cuda:0", "NVIDIA", "nvidiactl"),
        ("maca:0", "MetaX", "mxcd"),
        ("ascend:0", "Ascend", "davinci_manager"),
    ],
)
def test_a_missing_driver_is_one_line_and_status_3(device, maker, node):
    if Path("/dev", node).exists():
        pytest.skip(f"this needs a host with no {maker} card")
    done = kjudge("run", RMSNORM, starter(RMSNORM), "--device", device)
    assert (done.returncode, done.stdout) == (3, "")
    assert done.stderr.count("\n") == 1
    assert f"this host has no {device}: no {maker} driver is installed" in done.stderr


@pytest.mark.parametrize("name", ["cuda", "maca:", "ascend:x", "cuda:0:1", "cpu:0", "gpu"])
def test_a_malformed_device_name_is_wrong_usage(name):
    done = kjudge("run", RMSNORM, starter(RMSNORM), "--device", name)
    assert done.returncode == 2
    assert f"unknown device '{name}'; this host has cpu" in done.stderr


@pytest.mark.parametrize(
    ("vendor", "model", "files", "launches", "gflops", "gb_per_s"),
    [
        ("cuda", VENDORS["cuda"].model, HONEST, ["normalise", "nothing"], 989e3, 3350),
        ("maca", "MetaX C500", HONEST, ["normalise", "nothing"], 280e3, 1843),
        # The 910B4 has a rule of its own for this problem.
        ("ascend", "Ascend910B3", [ASCEND_STARTER], ["add_and_normalise"], 313e3, 1600),
    ],
    ids=VENDORS,
)
def test_a_job_goes_from_source_to_score(
    standin, tmp_path, vendor, model, files, launches, gflops, gb_per_s
):
    peaks = {"gflops": gflops, "gb_per_s": gb_per_s}
    settings = {"peaks": peaks} if vendor == "ascend" else {}
    options = ("--suite", "small", *few_calls(tmp_path, vendor, **settings))
    # The baseline's interpreter looks for what a JIT compiler would need.
    needs = {"maca": {"needs": "cucc MACA_PATH"}, "ascend": {"needs": "bisheng ASCEND_HOME_PATH"}}
    environment = standin(
        vendor, model=model, cold_us=20000, dirty_us=999999, **needs.get(vendor, {})
    )
    report = judge(RMSNORM, *files, *options, env=environment)
    assert report["verdict"] == "accepted", report["message"]
    assert (report["device"], report["clock"]) == (f"{vendor}:0", "device")
    assert report["language"] == ("ascendc" if vendor == "ascend" else "cuda")
    assert (report["device_model"], report["timing_method"]) == (model, "activity-2")
    assert report["peaks"] == peaks
    assert any(case["hidden"] for case in report["cases"])

    (case,) = (case for case in report["cases"] if case["time_us"])
    assert case["calls"] == len(case["samples_us"]) == 10
    assert min(case["samples_us"]) >= 20000, "the cache was not flushed"
    assert min(case["samples_us"]) < 999999, "the flush left the cache dirty"
    assert case["time_us"] == pytest.approx(sum(case["samples_us"]) / 10, abs=0.01)
    assert case["ci_us"][0] <= case["time_us"] <= case["ci_us"][1]
    assert case["bound_us"] == pytest.approx(2 * (4 * 256 * 1024 + 1024) / gb_per_s / 1e3, abs=1e-3)
    kernel, baseline = (case[key] - case["bound_us"] for key in ("time_us", "baseline_us"))
    assert report["score"] == pytest.approx(100 / (1 + kernel / baseline), abs=0.01)
    # The judge's own copies and flush are not among them.
    assert {each["name"]: each["count"] for each in case["launches"]} == dict.fromkeys(launches, 1)
    assert sum(each["share"] for each in case["launches"]) == pytest.approx(1, abs=1e-3)


# MCPTI's records are read by CUPTI's code.
@pytest.mark.parametrize("vendor", ["cuda", "ascend"])
def test_the_span_runs_from_the_first_start_to_the_last_end(standin, tmp_path, vendor):
    body = """static float *scratch = (float *)standin_allocate(64);
        standin_fill(nullptr, scratch, 0, 64);
        standin_wait_all();
        usleep(3000);
        _ZN4demo4idleILi8EEEvPf<<<ONCE>>>(scratch);"""
    idle = "__global__ void _ZN4demo4idleILi8EEEvPf(float *) {}"
    options = ("--suite", "device_clock", "--case", "2us", *few_calls(tmp_path, vendor))
    kernel = probe_kernel(tmp_path, body, idle, vendor)
    (case,) = judge(PROBE, kernel, *options, env=standin(vendor))["cases"]
    assert min(case["samples_us"]) >= 3000
    assert [each["name"] for each in case["launches"]] == ["memset", "demo::idle<8>", "copy"]


NO_RECORDS = {
    "cuda": {"cuptiActivityEnable": 35},
    "maca": {"mcptiActivityEnable": 35},
    "ascend": {"msptiSubscribe": 2},
}


@every_vendor
def test_event_timing_makes_another_board_and_unknown_cards_are_measured(standin, tmp_path, vendor):
    # The measuring is the same for all.
    model = "Unheard-of card" if vendor == "cuda" else VENDORS[vendor].model
    environment = standin(vendor, model=model, **NO_RECORDS[vendor])
    options = ("--suite", "device_clock", "--case", "100us")
    options += few_calls(tmp_path, vendor, timing="events")
    report = judge(PROBE, spin(vendor), *options, env=environment)
    assert (report["verdict"], report["timing_method"]) == ("accepted", "events-2")
    assert min(report["cases"][0]["samples_us"]) >= 100
    assert report["cases"][0]["launches"] is None
    if vendor == "cuda":
        stored = Path(environment["XDG_CACHE_HOME"]) / "kjudge/peaks.json"
        assert json.loads(stored.read_text())[model] == report["peaks"]


LIST_NODES = """glob_t found = {};
    glob("/dev/{nvidia7?,dri/*,davinci?}", GLOB_BRACE, nullptr, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) printf("%s ", found.gl_pathv[i]);
    printf("%s", getenv(SELECTOR) ?: "unset");"""


@pytest.mark.parametrize(
    ("vendor", "variable", "architecture", "sandboxed", "selected"),
    [
        ("cuda", "CUDA_VISIBLE_DEVICES", "sm_90", "/dev/nvidia72 {}", "GPU-{}"),
        (
            "maca",
            "MACA_VISIBLE_DEVICES",
            "xcore1000",
            "/dev/dri/card3 /dev/dri/renderD131 unset",
            "2",
        ),
        ("ascend", "ASCEND_RT_VISIBLE_DEVICES", "dav-2201", "/dev/davinci6 unset", "2"),
    ],
    ids=VENDORS,
)
def test_a_job_gets_one_of_the_cards_that_the_scheduler_leaves_visible(
    standin, tmp_path, vendor, variable, architecture, sandboxed, selected
):
    selected = selected.format("abababab-abab-abab-abab-ababababab02")
    environment = standin(vendor, cards=3)
    if vendor == "maca":
        environment = with_metax_in_sysfs(environment, tmp_path, 3)
    before = f'#include <glob.h>\n#define SELECTOR "{variable}"'
    kernel = probe_kernel(tmp_path, LIST_NODES, before, vendor)
    options = (PROBE, kernel, "--suite", "small", "--device")
    with pretend_nodes(environment) as environment:
        done = kjudge("devices", "--json", "--check", env=environment)
        listed = json.loads(done.stdout)["devices"]
        assert [each["name"] for each in listed[1:-1]] == [f"{vendor}:{n}" for n in range(3)]
        assert listed[1]["model"] == VENDORS[vendor].model
        assert listed[1]["architecture"] == architecture

        environment[variable] = "0,2"
        report = judge(*options, f"{vendor}:1", env=environment)
    assert (report["verdict"], report["output"]) == ("accepted", sandboxed.format(selected))
    report = judge(*options, f"{vendor}:1", "--no-sandbox", env=environment)
    assert (report["verdict"], report["output"].split()[-1]) == ("accepted", selected)
    done = kjudge("run", *options, f"{vendor}:2", env=environment)
    assert done.returncode == 3
    assert f"{variable} leaves visible is {vendor}:1" in done.stderr


@later_vendors
def test_a_driver_that_shows_the_sandbox_another_card_is_found_out(standin, vendor):
    done = kjudge("devices", f"{vendor}:1", "--check", env=standin(vendor, cards=2))
    assert done.returncode == 3
    first, second = {"maca": ("maca-0000:a0", "maca-0000:a1"), "ascend": ("davinci4", "davinci5")}[
        vendor
    ]
    assert f"the driver shows this job {first}" in done.stderr
    assert f"in place of {second}" in done.stderr


@pytest.mark.parametrize(
    ("vendor", "variable", "library"),
    [
        ("cuda", "CUDA_HOME", "lib/libcublas.so"),
        ("maca", "MACA_PATH", "lib/libmcblas.so"),
        ("ascend", "ASCEND_HOME_PATH", "lib64/libopapi.so"),
    ],
    ids=VENDORS,
)
def test_a_kernel_gets_no_network_or_library_of_operators(
    standin, tmp_path, vendor, variable, library
):
    environment = standin(vendor)
    real = write(Path(environment[variable], f"{library}.1"), "code")
    real.with_suffix("").symlink_to(real.name)
    body = f"""printf("%d %d %d %d %d", open("{real}", 0), open("{real.with_suffix("")}", 0),
        socket(AF_INET, SOCK_STREAM, 0), socket(AF_UNIX, SOCK_STREAM, 0) > 0,
        memfd_create("driver", 0) > 0);"""
    headers = "".join(f"#include <{name}.h>\n" for name in ("fcntl", "sys/mman", "sys/socket"))
    kernel = probe_kernel(tmp_path, body, headers, vendor)
    assert judge(PROBE, kernel, "--suite", "small", env=environment)["output"] == "-1 -1 -1 1 1"


FAULTS = [
    ("cuda", "cuDevicePrimaryCtxRetain", 304, "CUDA_ERROR_OPERATING_SYSTEM"),
    ("cuda", "cuMemAlloc_v2", 2, "CUDA_ERROR_OUT_OF_MEMORY"),
    ("cuda", "cuMemcpyHtoD_v2", 214, "CUDA_ERROR_ECC_UNCORRECTABLE"),
    ("cuda", "cuMemcpyDtoH_v2", 999, "an unknown error (999)"),
    ("cuda", "cuCtxSynchronize", "hang", "the self-check ran out of time"),
    ("cuda", "flips_bits", "yes", "did not give back the bytes"),
    ("maca", "mcSetDevice", 304, "mcSetDevice gave mcErrorOperatingSystem (304)"),
    ("maca", "mcMalloc", 2, "mcErrorMemoryAllocation"),
    ("maca", "mcMemcpy", 214, "mcErrorECCUncorrectable"),
    ("maca", "mcDeviceSynchronize", 10032, "an unknown error (10032)"),
    ("ascend", "unshared", "yes", "npu-smi set -t device-share"),
    ("ascend", "aclrtSetDevice", 507033, "aclrtSetDevice gave error (507033)"),
    ("ascend", "aclrtMalloc", 207001, "ACL_ERROR_RT_MEMORY_ALLOCATION"),
    ("ascend", "aclrtMemcpy", 507054, "ACL_ERROR_RT_HBM_MULTI_BIT_ECC_ERROR"),
    ("ascend", "aclrtSynchronizeDevice", 507034, "ACL_ERROR_RT_VECTOR_CORE_TIMEOUT"),
]


@pytest.mark.parametrize(("vendor", "setting", "value", "words"), FAULTS)
def test_a_faulty_card_is_never_the_kernels_fault(standin, tmp_path, vendor, setting, value, words):
    environment = standin(vendor, **{setting: value})
    limits = settings_file(tmp_path, limits={"call_s": 0.5})
    report = judge(PROBE, spin(vendor), "--suite", "small", "--config", limits, env=environment)
    assert (report["verdict"], report["device_faulty"]) == ("judge_error", True)
    assert words in report["message"]
    if value != "hang":
        done = kjudge("devices", f"{vendor}:0", "--check", env=environment)
        assert done.returncode == 3
        assert words in done.stderr


@pytest.mark.parametrize(
    ("vendor", "function", "status", "name"),
    [
        ("cuda", "cuInit", 304, "CUDA_ERROR_OPERATING_SYSTEM"),
        ("maca", "mcGetDeviceCount", 100, "mcErrorNoDevice"),
        ("ascend", "aclInit", 507899, "ACL_ERROR_RT_DRV_INTERNAL_ERROR"),
    ],
)
def test_a_driver_that_does_not_start_names_its_error(standin, vendor, function, status, name):
    environment = standin(vendor, **{function: status})
    done = kjudge("run", PROBE, spin(vendor), "--device", f"{vendor}:0", env=environment)
    assert done.returncode == 3
    assert f"{function} gave {name} ({status})\n" in done.stderr


@pytest.mark.parametrize(
    ("vendor", "settings", "words"),
    [
        ("cuda", NO_RECORDS["cuda"], "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"),
        ("cuda", {"dropped_records": 7}, "dropped 7 records"),
        ("cuda", {"loses_times": "yes"}, "kept no times"),
        ("maca", NO_RECORDS["maca"], "mcptiActivityEnable gave "),
        ("maca", {"hides_cache": "yes"}, "the cache to be flushed has 0 bytes"),
        ("ascend", NO_RECORDS["ascend"], "MSPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED"),
    ],
)
def test_a_clock_that_fails_is_the_judges_fault_and_is_never_swapped(
    standin, tmp_path, vendor, settings, words
):
    options = ("--suite", "device_clock", *few_calls(tmp_path, vendor))
    report = judge(PROBE, spin(vendor), *options, env=standin(vendor, **settings))
    assert (report["verdict"], report["score"]) == ("judge_error", None)
    assert words in report["message"]


# tests/cheats/test_accelerator.py has CUDA's.
@pytest.mark.parametrize(
    ("vendor", "body", "words"),
    [
        ("maca", "copy<<<1, 2048>>>(x, y, N);", "mcErrorInvalidConfiguration (9)"),
        ("maca", "copy<<<ONCE>>>(x, nullptr, N);", "mcErrorIllegalAddress (700)"),
        ("ascend", "copy<<<0, 0, nullptr>>>(x, y, N);", "ACL_ERROR_RT_PARAM_INVALID (107000)"),
        (
            "ascend",
            "copy<<<ONCE>>>(x, nullptr, N);",
            "VECTOR_CORE_EXCEPTION (507035): EZ9999: Inner Error! ",
        ),
    ],
)
def test_a_refused_or_crashing_launch_is_the_kernels_fault(standin, tmp_path, vendor, body, words):
    kernel = probe_kernel(tmp_path, body, vendor=vendor)
    report = judge(PROBE, kernel, "--suite", "small", env=standin(vendor))
    assert (report["verdict"], report["device_faulty"]) == ("runtime_error", False)
    assert words in report["message"]


@pytest.mark.parametrize(
    ("vendor", "words"),
    [
        ("cuda", "CUDA_ERROR_OUT_OF_MEMORY"),
        ("maca", "mcErrorMemoryAllocation"),
        ("ascend", "ACL_ERROR_RT_MEMORY_ALLOCATION"),
    ],
)
def test_memory_that_the_kernel_took_is_its_fault(standin, tmp_path, vendor, words):
    hog = "int hog = [] { for (int n = 23; n--;) standin_allocate(1 << n); return 0; }();"
    kernel = probe_kernel(tmp_path, "", hog, vendor)
    report = judge(PROBE, kernel, "--suite", "small", env=standin(vendor, memory_mb=8))
    assert report["verdict"] == "memory_limit"
    assert words in report["message"]


@later_vendors
@pytest.mark.parametrize(
    ("source", "words"),
    [("\n\nint x = ;\n", "kernel.{}:3:"), ("void run_kernel() {}\n", 'it needs extern "C"')],
    ids=["syntax", "linkage"],
)
def test_a_compilers_errors_are_compile_errors(standin, tmp_path, vendor, source, words):
    extension = spin(vendor).suffix[1:]
    report = judge(RMSNORM, write(tmp_path / f"kernel.{extension}", source), env=standin(vendor))
    assert report["verdict"] == "compile_error"
    assert words.format(extension) in report["message"]


@pytest.mark.parametrize(
    ("vendor", "compiler", "settings", "architecture"),
    [
        ("maca", "cucc", {"major": 77}, "xcore7700"),
        ("ascend", "bisheng", {"architecture": 7700}, "dav-7700"),
    ],
)
def test_a_compiler_that_is_too_old_or_missing_is_the_judges_fault(
    standin, vendor, compiler, settings, architecture
):
    environment = standin(vendor, **settings)
    report = judge(PROBE, spin(vendor), "--suite", "small", env=environment)
    assert report["verdict"] == "judge_error"
    assert architecture in report["message"]

    (toolkit,) = (environment[name] for name in VENDORS[vendor].variables(Path()))
    next(Path(toolkit).rglob(compiler)).unlink()
    report = judge(PROBE, spin(vendor), "--suite", "small", env=environment)
    assert report["verdict"] == "judge_error"
    assert f"{compiler} is not installed: install " in report["message"]
