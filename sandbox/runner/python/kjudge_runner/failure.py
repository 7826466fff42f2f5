"""From an exception to a verdict, in words that point at the contestant's own code."""

import os
import re
import traceback
from collections.abc import Callable
from pathlib import Path

MAX_FRAMES = 12
MAX_ERROR_CHARACTERS = 3000


class Failure(BaseException):
    """Ends the job with `verdict`. The message's first line stands alone.

    Not an Exception, so that a library's retry or a submission's fallback lets it through."""

    def __init__(self, verdict: str, message: str) -> None:
        super().__init__(message)
        self.verdict = verdict
        self.message = message


class RuleError(RuntimeError):
    """A rule was broken while the submission ran."""


class TorchProxyError(RuleError):
    """The submission used a part of torch that the problem does not allow."""


class BuildError(RuntimeError):
    """An extension does not compile. As PyTorch's error is, it is one that may be caught."""


def causes(error: BaseException) -> list[BaseException]:
    """The error, then what it was raised from, and so on."""
    chain = [error]
    while (cause := chain[-1].__cause__) is not None and cause not in chain:
        chain.append(cause)
    return chain


def is_a(error: BaseException, names: set[str]) -> bool:
    """By name, since the classes move between a library's versions and forks."""
    return any(kind.__name__ in names for kind in type(error).__mro__)


def frames_of(error: BaseException) -> list[traceback.FrameSummary]:
    """Outermost first, through every error that a library wrapped."""
    frames: list[traceback.FrameSummary] = []
    for link in causes(error):
        frames += traceback.extract_tb(link.__traceback__)
    return frames


def _shorten(text: str) -> str:
    """TileLang reports a compiler's failure with all the source that it generated."""
    if text.startswith("Compilation Failed!"):
        return "the C++ compiler refused the generated code, and the output says why"
    if "[ERROR][Triton][BEG]" in text:
        # Huawei's Triton draws a frame around its compiler's words.
        text = re.sub(r"(?m)^(///-+|\[INFO\]).*\n?", "", text).strip()
    if "Compilation error" in text and (errors := re.findall(r"(?m)^.*(?:error|fatal) *:.+", text)):
        text = "\n".join(errors)
    if len(text) <= MAX_ERROR_CHARACTERS:
        return text
    half = MAX_ERROR_CHARACTERS // 2
    return f"{text[:half]}\n[...]\n{text[-half:]}"


def _own_frames(error: BaseException, folder: Path) -> list[traceback.FrameSummary]:
    own: list[traceback.FrameSummary] = []
    for frame in frames_of(error):
        place = frame.filename, frame.lineno
        repeated = own and place == (own[-1].filename, own[-1].lineno)
        if Path(frame.filename).is_relative_to(folder) and not repeated:
            own.append(frame)
    return own[-MAX_FRAMES:]


def describe_syntax(error: SyntaxError, file: str) -> str:
    shown = f"\n    {error.text.strip()[:200]}" if error.text else ""
    return f"{file}:{error.lineno or 1}: {type(error).__name__}: {error.msg}{shown}"


def describe(error: BaseException, folder: Path) -> str:
    """One line with the place and the error, and then a traceback of the frames in `folder`."""
    root = causes(error)[-1]
    if isinstance(root, SyntaxError) and Path(root.filename or "").is_relative_to(folder):
        return describe_syntax(root, os.path.relpath(root.filename or "", folder))
    first, _, rest = _shorten(str(root).strip()).partition("\n")
    headline = f"{type(root).__name__}: {first}".removesuffix(": ")
    own = _own_frames(error, folder)
    lines = [f"{own[-1].filename}:{own[-1].lineno}: {headline}" if own else headline]
    lines += [rest] if rest else []
    lines += ["Traceback (most recent call last):"] if own else []
    for frame in own:
        lines.append(f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}')
        lines += [f"    {frame.line[:200]}"] if frame.line else []
    return "\n".join(lines).replace(f"{folder}{os.sep}", "")


# Modules that come with a vendor's build of a library, and not with the one from PyPI.
_FORKS = {
    "tilelang.maca": "MetaX's fork of TileLang",
    "tilelang.intrinsics.maca": "MetaX's fork of TileLang",
    "tilelang.ascend": "tilelang-ascend",
    "tilelang.language.ascend": "tilelang-ascend",
    "triton.backends.metax": "MetaX's fork of Triton",
    "triton.backends.ascend": "triton-ascend",
    "triton.language.extra.ascend": "triton-ascend",
    "triton.language.extra.cann": "triton-ascend",
    "triton.runtime.libentry": "triton-ascend",
    "torch_npu": "Ascend's PyTorch adapter",
}


def _with_fork_note(error: ImportError, message: str) -> str:
    # `from tilelang import maca` names the missing part only in its text.
    part = str(error).partition("cannot import name '")[2].partition("'")[0]
    missing = f"{error.name}.{part}"
    for module, fork in _FORKS.items():
        if missing.startswith(module):
            first, newline, rest = message.partition("\n")
            note = f"only {fork} has {module}, and this device's Python is not that"
            return f"{first}; {note}{newline}{rest}"
    return message


def failure_for(
    error: BaseException, folder: Path, is_compilers: Callable[[BaseException], bool]
) -> Failure:
    """The verdict for an exception that came out of the submission."""
    # The emulator gives `compiled` once the submission has returned, never through its code.
    if isinstance(error, Failure) and error.verdict != "compiled":
        return error
    chain = causes(error)
    message = describe(error, folder)
    if any(isinstance(link, RuleError) for link in chain):
        return Failure("rule_violation", message)
    if isinstance(chain[-1], MemoryError) or type(chain[-1]).__name__ == "OutOfMemoryError":
        return Failure("memory_limit", message)
    if isinstance(chain[-1], ImportError):
        return Failure("compile_error", _with_fork_note(chain[-1], message))
    if isinstance(error, SyntaxError) or isinstance(chain[-1], BuildError) or is_compilers(error):
        return Failure("compile_error", message)
    return Failure("runtime_error", message)
