"""Triton on a card."""

import importlib
import linecache
import os
import re
from pathlib import Path
from typing import Any

from . import launches
from .failure import Failure, causes, frames_of, is_a
from .kernel import Dialect, Values
from .order import Order

_COMPILERS_ERRORS = {"CompilationError", "OutOfResources", "PTXASError", "MLIRCompilationError"}
# In the path of a kernel that a library or torch.compile wrote.
_NOT_OWN = re.compile("site-packages|dist-packages|torchinductor")


def _find_line(error: Any, folder: Path) -> str | None:
    """Where in the submission a CompilationError is. It counts lines from its kernel's `def`."""
    kernel = [line.strip() for line in (error.src or "").strip().splitlines()]
    for path in sorted(folder.rglob("*.py")) if kernel and hasattr(error.node, "lineno") else []:
        lines = [line.strip() for line in linecache.getlines(str(path))]
        for start, line in enumerate(lines):
            if line == kernel[0] and lines[start : start + len(kernel)] == kernel:
                return f"{path.relative_to(folder)}:{start + error.node.lineno}"
    return None


def _at_kernels_line(error: BaseException, folder: Path) -> Failure | None:
    """The compiler never runs a kernel's lines, so no traceback has them."""
    chain = causes(error)
    for link in reversed(chain):
        if is_a(link, {"CompilationError"}) and (place := _find_line(link, folder)):
            reason = getattr(chain[-1], "error_message", None) or repr(chain[-1])
            excerpt = str(link).partition("\n")[2].removesuffix(reason).rstrip()
            return Failure("compile_error", f"{place}: {reason}\n{excerpt}")
    return None


class Triton(Dialect):
    def __init__(self, order: Order) -> None:
        self._folder = order.folder
        importlib.import_module("triton.language")
        self._count_launches()

    def _is_launch(self, arguments: tuple[Any, ...]) -> bool:
        """Of a call to a compiled kernel's launcher, which takes the grid first."""
        return all(arguments[:3])

    def _count_launches(self) -> None:
        """At the launcher, since some submissions call that themselves to save time."""
        compiled: Any = importlib.import_module("triton.compiler").CompiledKernel
        prepare = compiled._init_handles

        def prepare_to_count(kernel: Any) -> None:
            prepare(kernel)
            # Later versions keep it behind a property.
            name = "_run" if "_run" in vars(kernel) else "run"
            launcher = vars(kernel)[name]
            if not isinstance(launcher, launches.Counted):
                code = getattr(getattr(kernel.src, "fn", None), "fn", None)
                if not (code and _NOT_OWN.search(code.__code__.co_filename)):
                    vars(kernel)[name] = launches.Counted(launcher, self._is_launch)

        compiled._init_handles = prepare_to_count

    def is_compilers(self, error: BaseException) -> bool:
        compiler = os.path.join("triton", "compiler", "")
        return any(is_a(link, _COMPILERS_ERRORS) for link in causes(error)) or any(
            (compiler in frame.filename and frame.name == "compile")
            or frame.name == "parse_options"
            for frame in frames_of(error)
        )

    def reconsider(self, error: BaseException, failure: Failure, values: Values) -> Failure:
        if failure.verdict not in ("compile_error", "runtime_error"):
            return failure
        return _at_kernels_line(error, self._folder) or failure
