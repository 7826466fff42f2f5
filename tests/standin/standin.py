"""Installs a vendor's stand-in toolkit and driver in a folder, and gives the environment in which
kjudge finds them. Each vendor is a row of VENDORS and a folder beside this file."""

import contextlib
import functools
import os
import shutil
import subprocess
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import MappingProxyType

from support import ROOT, write

HERE = Path(__file__).parent
KNOWN_CARD = "NVIDIA H100 80GB HBM3"


def build_driver(library, sources, *flags):
    library.parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-O2", "-fPIC", "-shared", "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]
    command += [f"-I{ROOT}", f"-Wl,-soname,{library.name}", "-Wl,-Bsymbolic", *flags]
    subprocess.run([*command, HERE / "card.c", *sources, "-o", library], check=True)


def add_facades(library, *names):
    """Empty libraries, since a symbol is also sought in what a library depends on."""
    command = ["gcc", "-shared", "-xc", "/dev/null", "-xnone", "-Wl,--no-as-needed", library]
    for name in names:
        subprocess.run([*command, "-o", library.with_name(name)], check=True)


def add_compiler(toolkit, headers, script, folder="bin"):
    shutil.copytree(HERE / headers, toolkit / "include", dirs_exist_ok=True)
    for header in ("card.h", "launch.hpp"):
        shutil.copy(HERE / header, toolkit / "include")
    for path, place in (("compile", "bin"), (script, folder)):
        (toolkit / place).mkdir(parents=True, exist_ok=True)
        shutil.copy(HERE / path, toolkit / place)


class Cuda:
    library = "libcupti.so"  # which Python loads before PyTorch can load NVIDIA's own
    # Named so that kjudge shows it to a sandbox, with the driver's libraries.
    settings = "lib/libnvidia-standin.so.conf"
    model = KNOWN_CARD

    @classmethod
    def build(cls, toolkit):
        driver = toolkit / "lib/libcuda.so.1"
        settings = f'-DSTANDIN_SETTINGS="{Path(cls.settings).name}"'
        sources = [HERE / name for name in ("cuda/driver.c", "cuda/sharing.c", "cupti.c")]
        build_driver(driver, sources, settings)
        driver.with_name("libcuda.so").symlink_to(driver.name)
        add_facades(driver, "libnvidia-ml.so.1", "libcupti.so")
        add_compiler(toolkit, "cuda/include", "cuda/nvcc")

    @staticmethod
    def variables(toolkit):
        return {"CUDA_HOME": str(toolkit), "LD_LIBRARY_PATH": str(toolkit / "lib")}


class Maca:
    library = "libmcruntime.so"
    settings = "lib/standin.conf"
    model = "MetaX C500"
    habits = MappingProxyType({"unfinished_us": 1000})

    @staticmethod
    def build(toolkit):
        driver = toolkit / "lib/libmcruntime.so"
        build_driver(driver, [HERE / "maca/driver.c", HERE / "cupti.c"], "-DPTI(name)=mcpti##name")
        add_facades(driver, "libmcpti.so")
        add_compiler(toolkit, "cuda/include", "maca/cucc", "tools/cu-bridge/bin")

    @staticmethod
    def variables(toolkit):
        return {"MACA_PATH": str(toolkit)}


class Ascend:
    library = "libascendcl.so"
    settings = "lib64/standin.conf"
    model = "Ascend910B4"

    @staticmethod
    def build(toolkit):
        driver = toolkit / "lib64/libascendcl.so"
        build_driver(driver, [HERE / "ascend/driver.c"])
        add_facades(driver, "libmspti.so")
        for name in ("runtime", "tiling_api", "platform", "c_sec"):
            driver.with_name(f"lib{name}.so").symlink_to(driver.name)
        add_compiler(toolkit, "ascend/include", "ascend/bisheng", "compiler/ccec_compiler/bin")

    @staticmethod
    def variables(toolkit):
        return {"ASCEND_HOME_PATH": str(toolkit)}


VENDORS = {"cuda": Cuda, "maca": Maca, "ascend": Ascend}


def make_python(folder, library):
    """An interpreter with this one's packages, whose PyTorch uses the stand-in."""
    venv.create(folder, symlinks=True)
    folder.chmod(0o755)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    for module in ("standin_torch.py", "ascend/torch_npu.py"):
        shutil.copy(HERE / module, packages)
    lines = [sysconfig.get_path("purelib"), f"import standin_torch as s; s.install({library!r})"]
    write(packages / "standin.pth", "\n".join(lines) + "\n")
    return folder / "bin/python"


@contextlib.contextmanager
def traffic(environment, vendor="cuda"):
    """A list that holds, after the block, what all processes did on the stand-in, in order:
    ("to card", bytes), ("to host", bytes), ("pinned", bytes), and (a kernel's name, 0).
    They write to a FIFO, which a read-only mount does not prevent."""
    kind = VENDORS[vendor]
    toolkit = environment[next(iter(kind.variables(Path())))]
    fifo = Path(toolkit, f"{kind.settings}.traffic")
    os.mkfifo(fifo)
    fifo.chmod(0o666)
    events = []
    with ThreadPoolExecutor(1) as pool:
        text = pool.submit(fifo.read_text)
        with fifo.open("w"):
            yield events
    fifo.unlink()
    for line in text.result().splitlines():
        size, _, event = line.partition(" ")
        events.append((event, int(size)))


class StandIns:
    """The fixture `standin`: standin("cuda", cards=2, cuInit=304) is an environment for kjudge.
    card.h says what the settings do."""

    def __init__(self, folders):
        self.folders = folders
        self.built = functools.cache(self.build)

    def build(self, name):
        toolkit = self.folders.mktemp(name)
        VENDORS[name].build(toolkit)
        return toolkit, make_python(self.folders.mktemp("python"), VENDORS[name].library)

    def __call__(self, name, **settings):
        vendor, (built, python) = VENDORS[name], self.built(name)
        toolkit = self.folders.mktemp(name) / "toolkit"
        shutil.copytree(built, toolkit, symlinks=True)
        toolkit.chmod(0o755)
        settings = {"model": vendor.model} | getattr(vendor, "habits", {}) | settings
        write(toolkit / vendor.settings, "".join(f"{k} {v}\n" for k, v in settings.items()))
        own = {k: v for k, v in os.environ.items() if not k.endswith("_VISIBLE_DEVICES")}
        return own | {"KJUDGE_PYTHON": str(python)} | vendor.variables(toolkit)
