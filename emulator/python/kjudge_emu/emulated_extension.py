"""load_inline without a card. nvcc decides whether it compiles, and emulator/cuda runs it."""

import ctypes
import functools
import itertools
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from kjudge_runner import launches, to_judge
from kjudge_runner.extension import binding, blame, headers, target
from kjudge_runner.extension.build import (
    Build,
    Gap,
    as_system,
    standard,
    toolkit,
    without_definition,
)
from kjudge_runner.extension.request import INCLUDE, Request, Unit
from kjudge_runner.failure import Failure
from kjudge_runner.order import Order

from .cards import CARDS
from .mirrors import MirroringHost

EMULATOR = Path(__file__).parents[2] / "emu"

# So that the emulator sees host code reach into device memory.
_CHECKED = ["-fsanitize=thread", "--param=tsan-instrument-func-entry-exit=0", "-g1"]
# In one of GCC's errors, a sign that the emulator's CUDA may be what is at fault.
_NAMES_CUDA = re.compile(r"""['` ](__\w|cu[a-zA-Z]|CU|nv|h2|atomic|make_|wmma|thrust|cg\b)|\.cuh""")
_OF_A_LIBRARY = re.compile(r"(_|cu|nv|nccl|GOMP|omp_|Py)\w*$|(at|c10|torch)::")

_Report = ctypes.CFUNCTYPE(None, ctypes.c_char_p)


class _Hooks(ctypes.Structure):
    _fields_ = (
        ("fault", _Report),
        ("unsupported", _Report),
        ("program", ctypes.c_char_p),
        ("library", ctypes.c_char_p),
    )


def _give_up(message: str) -> NoReturn:
    to_judge.fail(Failure("compiled", message))


def _uses_cuda(unit: Unit) -> bool:
    return unit.is_cuda or any("cuda" in name.lower() for name in INCLUDE.findall(unit.text))


class Target(target.Target):
    _host: MirroringHost

    def __init__(self, order: Order) -> None:
        super().__init__(order)
        self._started_at = time.monotonic()
        self._running: Build | None = None
        self._seeds = itertools.count()
        self._library_name = ctypes.create_string_buffer(4096)
        self._hooks = _Hooks(
            _Report(self._fault),
            _Report(self._unsupported),
            sys.executable.encode(),
            ctypes.cast(self._library_name, ctypes.c_char_p),
        )

    def install(self) -> None:
        # The judge shows the emulator only to a submission that holds CUDA.
        if not EMULATOR.exists():
            return super().install()
        self._runtime = runtime = ctypes.PyDLL(str(EMULATOR / "runtime.so"))
        runtime.emu_start.restype = ctypes.c_bool
        runtime.emu_call_end.restype = ctypes.c_char_p
        if not runtime.emu_start(ctypes.byref(self._hooks)):
            _give_up("the emulator cannot reserve its address space")
        runtime.emu_explain_signals()
        launches.include(runtime.emu_launch_count)
        self._host = MirroringHost(runtime, self._order.folder)
        return super().install()

    def _located(self, words: bytes) -> str:
        text = words.decode(errors="replace")
        return self._running.located(text) if self._running else text

    def _fault(self, words: bytes) -> None:
        to_judge.fail(Failure("runtime_error", self._located(words)))

    def _unsupported(self, words: bytes) -> None:
        _give_up(f"the emulator cannot run {self._located(words)}; {self._checked()}")

    def _checked(self) -> str:
        missing = "nvcc, which could check the source, is missing from this host"
        return "nvcc accepts the source" if toolkit() else missing

    def _plan(self, request: Request) -> Build:
        card = CARDS[self._order.arch]
        if card.torch_device != "cuda":
            raise request.error(f"{card.arch} does not run CUDA: choose another --arch")
        if not EMULATOR.exists():
            _give_up("no source shows a __global__ or cuda_sources, so the emulator was left out")
        return Build(request, "sm_{}{}".format(*card.capability), self._order.folder)

    def _load_light(self, build: Build) -> ModuleType:
        units = build.request.units
        vouched = [unit for unit in units if _uses_cuda(unit) and toolkit()]
        with ThreadPoolExecutor(1) as pool:
            for_card = pool.map(build.check, vouched)
            plain = [build.compile(unit, flags=_CHECKED) for unit in units if not _uses_cuda(unit)]
            is_sound = all(each.errors is None for each in plain)
            path, errors = self._emulate(build, [each.file for each in plain], is_sound)
            build.require([*plain, *for_card])
        if errors is not None:
            self._explain(build, errors)
        entry = self._entry_of(self._open(path, build), build)
        serve = functools.partial(self._serve_emulated, build, path, entry)
        return binding.module_of(build.request.name, serve)

    def _emulate(
        self, build: Build, objects: list[Path], is_sound: bool
    ) -> tuple[Path, str | None]:
        """The library, or the log of the attempt."""
        request, folder = build.request, build.folder / "emulated"
        path = build.folder / "emulated.so"
        if not is_sound:
            return path, ""
        folder.mkdir()
        units = [unit for unit in request.units if _uses_cuda(unit)]
        for unit in units:
            (folder / unit.name).write_bytes(unit.content)
        (folder / "empty.cu").touch()
        included = headers.write_for(
            "\n".join(unit.text for unit in units), build.folder / "for-emu"
        )
        given = request.cuda_cflags + request.cflags
        flags = [f"-std={standard().replace('c', 'gnu')}", *build.common_flags()]
        flags += as_system(included) + [flag for flag in given if re.match("-[DUI].", flag)]
        (build.folder / "flags").write_text(shlex.join(map(str, flags)))
        python = re.findall(r"\b(Py\w+)\(", (headers.LIGHT / "kjudge/python.h").read_text())
        linked = [
            *map(str, objects),
            *(f"-Wl,--ignore-unresolved-symbol={name}" for name in python),
        ]
        (build.folder / "linked").write_text(shlex.join(linked))
        names = [unit.name for unit in units] or ["empty.cu"]
        has_built, log = build.run(
            [
                "/bin/sh",
                EMULATOR / "compile",
                self._order.arch,
                toolkit() or "",
                *names,
                "-o",
                path,
            ],
            folder,
            KJEMU_ENTRY=build.entry,
            KJEMU_FLAGS="@../flags",
            KJEMU_OBJECTS="@../linked",
        )
        return path, None if has_built else log

    def _explain(self, build: Build, log: str) -> NoReturn:
        """The emulator's build has failed, and nvcc has not."""
        if f"required symbol `{build.entry}'" in log:
            raise target.without_module(build.request)
        if "multiple definition of" in log:
            raise build.refusal(log[log.index("multiple definition of") :])
        undefined = re.search(r"undefined reference to `(.*)'", log)
        if undefined and not _OF_A_LIBRARY.match(undefined[1]):
            raise without_definition(undefined[1], build.request)
        error = f"a call of {undefined[1]}" if undefined else blame.first_error(log)
        may_be_wrong = not toolkit() and not _NAMES_CUDA.search(error.partition("\n")[0])
        if may_be_wrong and any(blame.is_sure(log, unit) for unit in build.request.units):
            raise build.refusal(log)
        _give_up(f"{self._checked()}, but the emulator cannot build {build.located(error)}")

    def _serve_emulated(self, build: Build, path: Path, entry: Any, request: object) -> Any:
        self._running, self._library_name.value = build, bytes(path)
        self._runtime.emu_call_begin(entry, ctypes.c_uint64(next(self._seeds)))
        with self._host.calling():
            value = self._serve(entry, request)
        if hint := self._runtime.emu_call_end():
            to_judge.hint(self._located(hint))
        return value

    def _go_beyond_light(self, build: Build, gap: Gap) -> NoReturn:
        """PyTorch's own libraries know of no emulator, so its headers only check the source."""
        lack = f"the emulator's PyTorch headers do not have {gap}"
        unit = gap.unit
        if not unit or (_uses_cuda(unit) and not toolkit()):
            _give_up(f"the source was not checked further, since {lack}")
        target.require_python_headers(str(gap))
        seconds = 0.8 * self._order.compile_s - (time.monotonic() - self._started_at)
        try:
            log = build.check(unit, is_light=False, seconds=seconds).errors
        except subprocess.TimeoutExpired:
            _give_up(f"PyTorch's whole headers took too long to check the source, and {lack}")
        if log is not None:
            raise build.refusal(log)
        _give_up(f"PyTorch accepts {unit.name}, but {lack}")
