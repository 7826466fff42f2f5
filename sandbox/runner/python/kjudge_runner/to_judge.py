"""What the runner tells the judge besides its outputs: see sandbox/runner/failure.h."""

import ctypes
import functools
import os
import sys
from pathlib import Path
from typing import NoReturn

from .failure import Failure

# In the order of runner_failure, from 1.
VERDICTS = ("runtime_error", "memory_limit", "compile_error", "rule_violation", "compiled")
MAX_MESSAGE_BYTES = 850


@functools.cache
def library() -> ctypes.CDLL:
    return ctypes.CDLL(str(Path(__file__).parents[2] / "libkjudge-runner.so"))


def _fitted(message: str) -> bytes:
    """What the report's message has no room for goes to the output."""
    whole = message.encode(errors="replace").replace(b"\0", b" ")
    if len(whole) <= MAX_MESSAGE_BYTES:
        return whole
    print(message, file=sys.__stderr__)
    start = whole[:MAX_MESSAGE_BYTES]
    start = start.rpartition(b"\n")[0] or start.decode(errors="ignore").encode()
    return start + b"\n(the output has all of this)"


def fail(failure: Failure) -> NoReturn:
    """Ends the process, so no `except` in the submission comes between."""
    try:
        words = _fitted(failure.message)
    except Exception:
        words = b"the kernel failed, and had closed its output"
    library().runner_fail(1 + VERDICTS.index(failure.verdict), words)
    os._exit(1)


def hint(text: str) -> None:
    """For the report, should the judge find this case's answer wrong."""
    library().runner_hint(text.encode(errors="replace"))
