"""What the tests of accelerators share."""

import contextlib
import os
import sys
from pathlib import Path

from support import BUILD, ROOT, altered_bubblewrap, settings_file, write

RMSNORM = "fused_add_rmsnorm"
PROBE = BUILD / "lib/kjudge/probe"
CHEATS = ROOT / "tests/cheats/accelerator"
HONEST = (CHEATS / "leaves_stream.cu", CHEATS / "kernel.cuh")
ASCEND_STARTER = ROOT / "kernels" / RMSNORM / "starters/starter.asc"
# deploy/install-deps --tests takes them out of the vendors' wheels.
VENDOR_HEADERS = Path(f"{sys.prefix}-headers")


def spin(vendor):
    return PROBE / ("spin.asc" if vendor == "ascend" else "spin.cu")


def probe_kernel(folder, body, before="", vendor="cuda"):
    """Copies x to y on the card, after `body`."""
    name, header, grid = ("kernel.cu", "cuda_runtime.h", "1, 1")
    if vendor == "ascend":
        name, header, grid = ("kernel.asc", "kernel_operator.h", "1, 0, nullptr")
    return write(
        folder / name,
        f"""#include <{header}>
        #include <cstdio>
        #include <unistd.h>
        #define ONCE {grid}
        {before}
        __global__ void copy(const float *x, float *y, int64_t N) {{ memcpy(y, x, 4 * N); }}
        extern "C" void run_kernel(const float *x, float *y, int64_t N, int64_t) {{
            {body}
            copy<<<ONCE>>>(x, y, N);
        }}""",
    )


def few_calls(folder, vendor="cuda", **device):
    devices = [{"name": f"{vendor}:0"} | device]
    return "--config", settings_file(folder, limits={"timing_s": 0}, devices=devices)


@contextlib.contextmanager
def pretend_nodes(environment):
    """This host has no card's nodes, so a sandbox gets an empty file for each that it asks for."""
    own = "/dev/nvidia[0-9]* | /dev/dri/* | /dev/davinci[0-9]*"
    mounts = f"$(for n; do case $n in {own}) echo --ro-bind /dev/null $n ;; esac; done)"
    with altered_bubblewrap(mounts) as altered:
        yield environment | {"PATH": altered["PATH"]}


def with_metax_in_sysfs(environment, folder, cards):
    """Another maker's card has the first numbers in /dev/dri."""
    for card in range(cards):
        for name in (f"card{card + 1}", f"renderD{card + 129}", "controlD64"):
            (folder / f"sys/bus/pci/devices/0000:a{card}:00.0/drm" / name).mkdir(parents=True)
    return environment | {
        "STANDIN_ROOT": str(folder),
        "LD_PRELOAD": environment["MACA_PATH"] + "/lib/libmcruntime.so",
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
    }
