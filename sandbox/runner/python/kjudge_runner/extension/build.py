"""Runs the compilers and the linker with the flags that PyTorch gives them."""

import ctypes
import functools
import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from torch.utils import cpp_extension

from . import blame, headers
from .request import Request, Unit

Words = list[str | Path]

_TORCH_LIBRARIES = Path(torch.__file__).parent / "lib"
_COUNTER = Path(__file__).with_name("count_launches.c")
PYTHON_HEADERS = Path(sysconfig.get_path("include", scheme="posix_prefix"))
# Libraries that PyTorch for a card has loaded.
_PROVIDED = re.compile(r"cu(blas|dnn|fft|rand|solver|sparse)|nvrtc")
_TARGET_FLAG = re.compile(r"--?(gencode|generate-code|arch|code|gpu-)|arch=|(sm|compute)_|native$")


class Gap(Exception):
    """The light headers cannot answer, or may be the cause of an error in `unit`."""

    def __init__(self, reason: str, unit: Unit | None = None) -> None:
        super().__init__(reason)
        self.unit = unit


@dataclass(frozen=True)
class Compiled:
    unit: Unit
    file: Path
    errors: str | None  # the compiler's log, if it failed


@functools.cache
def standard() -> str:
    return "c++20" if "'-std=c++20'" in Path(cpp_extension.__file__).read_text() else "c++17"


def toolkit() -> Path | None:
    """The one that the judge shows to the sandbox."""
    folder = Path(os.environ.get("CUDA_HOME", "/nonexistent"))
    return folder if (folder / "bin/nvcc").exists() else None


def as_system(folders: Iterable[Path]) -> Words:
    return [word for folder in folders for word in ("-isystem", folder)]


def without_definition(symbol: str, request: Request) -> ImportError:
    lack = f"no source of {request.name} defines it with exactly these parameters"
    return ImportError(f"undefined symbol: {symbol}: {lack}")


class Build:
    def __init__(self, request: Request, arch: str, submission: Path) -> None:
        self.request, self._arch, self._submission = request, arch, submission
        self._toolkit = toolkit() if request.with_cuda else None
        self.folder = Path(tempfile.mkdtemp(prefix="extension-"))
        self.entry = f"kjudge_serve_{request.name}"
        for unit in request.units:
            (self.folder / unit.name).write_bytes(unit.content)

    def run(
        self,
        command: Sequence[str | Path],
        folder: Path | None = None,
        seconds: float | None = None,
        **variables: str,
    ) -> tuple[bool, str]:
        """Whether it succeeded, and what it printed."""
        with tempfile.TemporaryFile() as log:
            status = subprocess.run(
                command,
                cwd=folder or self.folder,
                stdout=log,
                stderr=log,
                env=os.environ | {"LC_ALL": "C"} | variables,
                timeout=seconds,
                check=False,
            ).returncode
            log.seek(0)
            return status == 0, log.read(1 << 20).decode(errors="replace")

    def common_flags(self) -> Words:
        request = self.request
        return [
            f"-DTORCH_EXTENSION_NAME={request.name}",
            "-DTORCH_API_INCLUDE_EXTENSION_H",
            *(f"-I{folder}" for folder in request.source_folders + request.include_paths),
        ]

    def _cuda_flags(self, has_own_targets: bool) -> Words:
        own, number = self.request.cuda_cflags, self._arch.removeprefix("sm_")
        is_specific = re.search(r"\da\b", " ".join([*own, os.getenv("TORCH_CUDA_ARCH_LIST", "")]))
        if not has_own_targets:
            own = tuple(flag for flag in own if not _TARGET_FLAG.match(flag))
        flags: Words = [*cpp_extension.COMMON_NVCC_FLAGS, "-Xcompiler", "-fPIC", *own]
        if not any("arch" in flag for flag in own):
            number += "a" if is_specific and int(number) >= 90 else ""
            flags.append(f"-gencode=arch=compute_{number},code=sm_{number}")
        if not any(flag.startswith("-std=") for flag in own):
            flags.append(f"-std={standard()}")
        return flags

    def compiler_for(self, unit: Unit, is_light: bool, has_own_targets: bool = True) -> Words:
        if is_light:
            folders = headers.write_for(unit.text, self.folder / f"{unit.name}.include")
        else:
            folders = [*headers.REAL_FOLDERS, PYTHON_HEADERS]
        if unit.is_cuda and self._toolkit:
            program: Words = [self._toolkit / "bin/nvcc", *self._cuda_flags(has_own_targets)]
        else:
            program = ["g++", "-fPIC", f"-std={standard()}", *self.request.cflags]
            folders += [self._toolkit / "include"] if self._toolkit else []
        return [program[0], *self.common_flags(), *as_system(folders), *program[1:], unit.name]

    def compile(self, unit: Unit, is_light: bool = True, flags: Iterable[str] = ()) -> Compiled:
        file = self.folder / f"{unit.name}.o"
        has_built, log = self.run([*self.compiler_for(unit, is_light), *flags, "-c", "-o", file])
        return Compiled(unit, file, None if has_built else log)

    def check(self, unit: Unit, is_light: bool = True, seconds: float | None = None) -> Compiled:
        """In a third of the time: nvcc reads all of the source, and builds only the kernels."""
        file = self.folder / f"{unit.name}.cubin"
        flags: Words = ["-cubin", "-o", file] if unit.is_cuda else ["-fsyntax-only"]
        # It takes one architecture.
        command = self.compiler_for(unit, is_light, has_own_targets=False)
        has_built, log = self.run([*command, *flags], seconds=seconds)
        return Compiled(unit, file, None if has_built else log)

    def require(self, results: Iterable[Compiled], is_light: bool = True) -> list[Path]:
        """The object files. Raises for an error of the source's own before one that may not be."""
        results = list(results)
        failed = [(each.unit, each.errors) for each in results if each.errors is not None]
        for unit, log in failed:
            if not is_light or blame.is_sure(log, unit):
                raise self.refusal(log)
        for unit, log in failed:
            raise Gap(self.located(blame.first_error(log)), unit)
        return [each.file for each in results]

    def refusal(self, log: str) -> Exception:
        """The log goes to the output as well, in case the submission catches the error."""
        print(self.located(log[:20000]), file=sys.stderr)
        error = blame.first_error(log)
        if blame.REFUSED in error:
            uses = re.findall(r"(?m)(?:^|line )(\S+)(?::(\d+):\d+: +required| of (\S+)$)", log)
            places = [f"{b}:{a}" if b else f"{a}:{n}" for a, n, b in uses if "/" not in (b or a)]
            reason = error.partition(blame.REFUSED)[2].partition("\n")[0].rstrip('"')
            error = ": ".join([*places[:1], reason])
        return self.request.error(self.located(error))

    def located(self, text: str) -> str:
        """With each place in a generated file replaced by that line's place in the submission."""

        units = {unit.name: unit for unit in self.request.units}

        def replace(found: re.Match[str]) -> str:
            unit, number = units.get(found[1]), int(found[2] or found[3])
            return (unit and self._find_line(unit, number)) or found[0]

        return re.sub(r"\b(main\.cpp|cuda\.cu)(?::(\d+)(?::\d+)?|\((\d+)\))", replace, text)

    def _find_line(self, unit: Unit, number: int) -> str | None:
        """Of several equal lines, the one with the most equal neighbours."""
        own = [line.strip() for line in unit.content.decode(errors="replace").split("\n")]
        if not 0 < number <= len(own) or not own[number - 1]:
            return None
        found = []
        for path in filter(Path.is_file, sorted(self._submission.rglob("*.py"))):
            lines = [line.strip() for line in path.read_text(errors="replace").split("\n")]
            for at in [at for at, line in enumerate(lines) if line == own[number - 1]][:100]:
                pairs = [*zip(lines[at:], own[number - 1 :], strict=False)][:40]
                pairs += [*zip(lines[at::-1], own[number - 1 :: -1], strict=False)][:40]
                place = f"{path.relative_to(self._submission)}:{at + 1}"
                found.append((sum(a == b for a, b in pairs), place))
        return max(found, key=lambda each: each[0])[1] if found else None

    def link(self, objects: list[Path], is_light: bool = True) -> Path:
        """Raises ImportError, as loading would, for a function that nothing defines."""
        library = self.folder / f"{self.request.name}.so"
        command: Words = ["g++", "-shared", *objects, "-o", library, f"-L{_TORCH_LIBRARIES}"]
        if self._toolkit:
            wrapped = re.findall(r"(?m)^COUNTED\w*\((\w+)", _COUNTER.read_text())
            command += ["-fPIC", "-xc", _COUNTER, "-xnone", *(f"-Wl,--wrap={f}" for f in wrapped)]
            for folder in self._toolkit / "lib64", self._toolkit / "lib":
                command += [f"-L{folder}", f"-L{folder}/stubs", f"-Wl,-rpath,{folder}"]
            command += ["-lcudart"]
        if is_light:
            # The rest must not meet PyTorch's symbols of the same names.
            exports = self.folder / "exports"
            exports.write_text("{ global: kjudge_serve_*; kjudge_launch_count; local: *; };")
            command += [f"-Wl,--version-script={exports},-z,defs,--warn-unresolved-symbols"]
        else:
            names = "c10 torch_cpu torch torch_python" + " c10_cuda torch_cuda" * bool(
                self._toolkit
            )
            command += [f"-l{name}" for name in names.split()]
        has_linked, log = self.run([*command, *self.request.ldflags, "-Wl,--no-demangle"])
        if not has_linked:
            raise self.refusal(
                self._demangled(re.sub(r"(?m)^.*(warning|in function).*\n", "", log))
            )
        for symbol in re.findall(r"undefined reference to `(\S+)'", log):
            if re.match(r"_ZNK?(2at|3c10|5torch)", symbol):
                raise Gap(self._demangled(symbol))
            if not _PROVIDED.match(symbol) and not hasattr(ctypes.pythonapi, symbol):
                raise without_definition(self._demangled(symbol), self.request)
        return library

    def _demangled(self, text: str) -> str:
        text = text.replace(f"{self.folder}/", "")
        done = subprocess.run(["c++filt"], input=text, capture_output=True, text=True, check=True)
        return done.stdout
