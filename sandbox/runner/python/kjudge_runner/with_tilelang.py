"""TileLang on a card."""

import importlib
import logging
import os

from .failure import frames_of
from .kernel import Dialect


class TileLang(Dialect):
    def __init__(self) -> None:
        tilelang = importlib.import_module("tilelang")
        # It announces each compilation, and on an error prints its own rewriting of the kernel.
        tilelang.set_log_level("WARNING")
        builder = logging.getLogger("tilelang.language.eager.builder")
        builder.addFilter(lambda record: record.levelno < logging.CRITICAL)

    def is_compilers(self, error: BaseException) -> bool:
        """Whatever TileLang raises, unless it is launching a finished kernel."""
        library = f"{os.sep}tilelang{os.sep}"
        launcher = os.path.join("tilelang", "jit", "kernel.py")
        frames = frames_of(error)
        return any(library in frame.filename for frame in frames) and not any(
            frame.filename.endswith(launcher) and frame.name == "__call__" for frame in frames
        )
