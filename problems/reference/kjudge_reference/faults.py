"""Says in one line, with its file and line, how a problem's code failed."""

import io
import threading
import traceback
from collections.abc import Iterable
from pathlib import Path
from types import FrameType

MAX_PRINTED_CHARACTERS = 1 << 20
MAX_MESSAGE_CHARACTERS = 600


def place(frames: Iterable[tuple[FrameType, int]], folder: Path) -> str:
    """ "file:line: " for the first of the frames that is the problem's own, or nothing."""
    for frame, line in frames:
        if (path := Path(frame.f_code.co_filename)).is_relative_to(folder):
            return f"{path.relative_to(folder)}:{line}: "
    return ""


def describe(error: BaseException, folder: Path, is_worded: bool) -> str:
    """`is_worded` says that the error's text needs no type before it."""
    where = place(reversed(list(traceback.walk_tb(error.__traceback__))), folder)
    words = str(error) if is_worded else f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, SyntaxError) and Path(error.filename or "").is_relative_to(folder):
        where, words = f"{error.filename}:{error.lineno}: ", f"SyntaxError: {error.msg}"
    elif isinstance(error, ModuleNotFoundError):
        words = f"the problem needs the package {error.name}, which the judge's Python lacks"
    line = " ".join(f"{where}{words}".replace(f"{folder}/", "").split())
    return line[:MAX_MESSAGE_CHARACTERS]


class Discard(io.TextIOBase):
    """Stands for the standard streams. What a problem prints may show its expected outputs."""

    def __init__(self) -> None:
        self.count = 0

    def write(self, text: str) -> int:
        self.count += len(text)
        if (
            self.count > MAX_PRINTED_CHARACTERS
            and threading.current_thread() is threading.main_thread()
        ):
            self.count = 0
            raise OSError("the problem printed more than 1 MB")
        return len(text)

    def fileno(self) -> int:
        return 1
