"""A host that is set up wrongly gets a judge_error that names the fix, and the doctor finds it."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path

import pytest
from cards import PROBE, RMSNORM, few_calls, probe_kernel, spin
from support import ROOT, judge, kjudge

TEST_MODE = ("--suite", "tiny", "--case", "8x1024", "--mode", "test")
ONE_SPIN = ("--suite", "device_clock", "--case", "2us")
STARTERS = ROOT / "kernels" / RMSNORM / "starters"


@contextlib.contextmanager
def another_process(library, statements):
    """Holds the stand-in card meanwhile."""
    script = f"from ctypes import *; c = CDLL({str(library)!r}); {statements}; print()"
    command = [sys.executable, "-S", "-u", "-c", f"{script}; open(0).read()"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        assert other.stdout.readline()
        yield


@pytest.mark.parametrize(
    ("starter", "cause", "fix"),
    [
        ("starter.cu", "is CUDA 13, but NVIDIA's driver runs only up to CUDA 12.4", "CUDA_HOME"),
        ("starter_triton.py", "driver on your system is too old", "install-deps --python"),
    ],
)
def test_a_driver_older_than_the_toolkit_or_pytorch(standin, starter, cause, fix):
    environment = standin("cuda", driver_version=12040)
    report = judge(RMSNORM, STARTERS / starter, *TEST_MODE, env=environment)
    assert report["verdict"] == "judge_error"
    assert cause in report["message"]
    assert fix in report["message"]


def test_the_doctor_finds_each_vendors_fault_and_names_the_fix(standin):
    """One host with all three vendors' software, and no Python, so that it is examined quickly."""
    environment = standin("cuda", driver_version=12040)
    environment |= {"MACA_PATH": standin("maca")["MACA_PATH"], "KJUDGE_PYTHON": "/no/python"}
    environment |= {"ASCEND_HOME_PATH": standin("ascend", aclInit=507899)["ASCEND_HOME_PATH"]}
    checks = json.loads(kjudge("doctor", "--json", env=environment).stdout)["checks"]
    doubts = {c["name"]: c["detail"] for c in checks if c["remedy"] and "emu" not in c["name"]}
    for name, words in {
        "cuda:0 accepts a right kernel in cuda": "set CUDA_HOME to a CUDA 12 toolkit",
        "cuda:0 accepts a right kernel in triton": "install-deps --python",
        "maca:0 ranks a kernel": "no working Python at /no/python",
        "the ascend driver shows a card": "ACL_ERROR_RT_DRV_INTERNAL_ERROR",
    }.items():
        assert words in doubts.get(name, ""), doubts
    assert "maca:0 accepts a right kernel in cuda" not in doubts
    assert not [detail for detail in doubts.values() if "no starter" in detail]


@pytest.mark.parametrize(
    ("status", "fix"),
    [
        (34, "stubs folder"),
        (802, "nvidia-fabricmanager"),
        (803, "reboot after updating the driver"),
        (804, "cuda-compat"),
    ],
)
def test_a_driver_that_does_not_start_is_explained(standin, status, fix):
    done = kjudge("devices", "cuda:0", env=standin("cuda", cuInit=status))
    assert done.returncode == 3
    assert fix in done.stderr


def test_exclusive_compute_mode_with_the_card_taken(standin):
    environment = standin("cuda", exclusive="yes")
    driver = Path(environment["CUDA_HOME"], "lib/libcuda.so.1")
    job = (PROBE, spin("cuda"), "--suite", "small")
    with another_process(driver, "c.cuInit(0); c.cuDevicePrimaryCtxRetain(byref(c_void_p()), 0)"):
        report = judge(*job, env=environment)
    assert report["verdict"] == "judge_error"
    assert "nvidia-smi -c DEFAULT" in report["message"]


def test_another_profiler_on_an_ascend_card(standin, tmp_path):
    environment = standin("ascend")
    driver = Path(environment["ASCEND_HOME_PATH"], "lib64/libascendcl.so")
    options = (*ONE_SPIN, *few_calls(tmp_path, "ascend"))
    with another_process(driver, "c.aclInit(None); c.msptiActivityEnable(2)"):
        report = judge(PROBE, spin("ascend"), *options, env=environment)
    assert report["verdict"] == "judge_error"
    assert "other profiler" in report["message"]


# Five calls warm up, ten count, and up to 20 are made again.
@pytest.mark.parametrize(
    ("settings", "calls", "is_noted"),
    [
        ({"throttled": "h-" * 60}, 25, False),
        ({"throttled": "h"}, 35, True),
        ({"throttled": "h", "throttled_mhz": 1600}, 15, False),
    ],
    ids=["now and then", "for good", "slightly"],
)
def test_a_call_on_a_throttled_card_is_made_again(standin, tmp_path, settings, calls, is_noted):
    kernel = probe_kernel(tmp_path, 'printf(".");')
    report = judge(PROBE, kernel, *ONE_SPIN, *few_calls(tmp_path), env=standin("cuda", **settings))
    assert (report["verdict"], report["cases"][0]["calls"]) == ("accepted", 10)
    assert report["output"].count(".") == calls
    assert report["cases"][0]["launches"][0]["count"] == 1
    assert any("throttled" in note for note in report["notes"]) == is_noted
