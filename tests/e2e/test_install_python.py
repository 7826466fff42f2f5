"""Which PyTorch deploy/install-python chooses, with a scripted nvidia-smi and pip."""

import os
import platform
import subprocess

import pytest
from support import ROOT, write


@pytest.fixture
def install(tmp_path):
    """install(drivers, capabilities) gives the run, and the requirements that pip was given."""
    log = tmp_path / "log"
    pip = f"""#!/bin/sh
        case $3 in
        install) cat "$6" >>{log} ;;
        freeze) echo nvidia-cudnn-cu13==9; echo pytest==9 ;;
        *) echo "$@" >>{log} ;;
        esac"""
    for name in ("python", "pip"):
        write(tmp_path / "venv/bin" / name, pip).chmod(0o755)

    def run(drivers, capabilities):
        script = f"""#!/bin/sh
            case $1 in *driver*) printf '{drivers}\\n' ;; *) printf '{capabilities}\\n' ;; esac"""
        write(tmp_path / "bin/nvidia-smi", script).chmod(0o755)
        write(log, "")
        own = {"KJUDGE_VENV": f"{tmp_path}/venv", "PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
        program = ROOT / "deploy/install-python"
        done = subprocess.run([program], env=os.environ | own, capture_output=True, text=True)
        return done, log.read_text()

    return run


on_x86 = pytest.mark.skipif(
    platform.machine() != "x86_64", reason="CUDA 12's PyTorch is for x86-64"
)


@on_x86
@pytest.mark.parametrize(
    ("drivers", "capabilities", "torch"),
    [
        ("580.65.06", "9.0", "2.13.0"),
        ("595.45", "12.0\\n7.5", "2.13.0"),
        ("NVIDIA-SMI has failed because it could not reach the driver", "", "2.13.0"),
        ("575.57.08", "9.0", "2.10.0"),
        ("525.60.13\\n525.60.13", "8.0\\n8.0", "2.10.0"),
        ("580.65.06", "10.0\\n7.0", "2.10.0"),
    ],
)
def test_pytorch_suits_the_driver_and_the_oldest_card(install, drivers, capabilities, torch):
    done, asked = install(drivers, capabilities)
    assert done.returncode == 0, done.stderr
    assert f"\ntorch=={torch}\n" in asked
    assert install(drivers, capabilities)[1] == ""


@pytest.mark.parametrize(
    ("drivers", "capabilities", "words"),
    [("470.82", "Field not valid", "driver 525 or later"), ("550.54", "6.1", "7.0 or later")],
)
def test_a_host_that_no_pytorch_suits_is_told_so(install, drivers, capabilities, words):
    done, asked = install(drivers, capabilities)
    assert (done.returncode, asked) == (1, "")
    assert words in done.stderr


@on_x86
def test_another_driver_replaces_pytorch_and_nvidias_libraries(install):
    install("580.65.06", "9.0")
    asked = install("550.54.15", "9.0")[1]
    assert asked.startswith("-m pip uninstall -q -y nvidia-cudnn-cu13\n")
    assert "\ntorch==2.10.0\n" in asked
