"""TileLang on a card."""

import importlib
import logging
import os
from typing import Any

from . import launches
from .failure import frames_of
from .kernel import Dialect


def _count_launches(tilelang: Any) -> None:
    """A kernel's call goes to its torch_function, which some submissions call themselves."""

    def keep(kernel: object, function: object) -> None:
        is_plain = function is not None and not isinstance(function, launches.Counted)
        vars(kernel)["torch_function"] = launches.Counted(function) if is_plain else function

    tilelang.JITKernel.torch_function = property(lambda it: vars(it).get("torch_function"), keep)


class TileLang(Dialect):
    def __init__(self) -> None:
        tilelang = importlib.import_module("tilelang")
        # It announces each compilation, and on an error prints its own rewriting of the kernel.
        tilelang.set_log_level("WARNING")
        builder = logging.getLogger("tilelang.language.eager.builder")
        builder.addFilter(lambda record: record.levelno < logging.CRITICAL)
        _count_launches(tilelang)

    def is_compilers(self, error: BaseException) -> bool:
        """Whatever TileLang raises, unless it is launching a finished kernel."""
        library = f"{os.sep}tilelang{os.sep}"
        launcher = os.path.join("tilelang", "jit", "kernel.py")
        frames = frames_of(error)
        return any(library in frame.filename for frame in frames) and not any(
            frame.filename.endswith(launcher) and frame.name == "__call__" for frame in frames
        )
