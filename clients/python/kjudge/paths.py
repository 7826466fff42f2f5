"""Problems and sources that are given by their paths: named to this host, and sent to a server."""

import contextlib
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Problem = str | os.PathLike[str]
Source = str | os.PathLike[str]

_ABOVE_TASK = re.compile(r"""(?<![\w./])\.\./[\w./-]+\.py""")


def _is_path(problem: Problem) -> bool:
    """A bare word is a problem's name, whatever folders the caller has."""
    text = os.fspath(problem)
    looks_like_one = not isinstance(problem, str) or "/" in text or "." in text
    return looks_like_one and os.path.exists(text)


def _files_at(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for each in sorted(path.rglob("*")):
        parts = each.relative_to(path).parts
        if each.is_file() and not any(p.startswith(".") or p == "__pycache__" for p in parts):
            yield each


def _files_outside(problem: Path) -> Iterator[Path]:
    """Those that GPU MODE's tasks share, and a FlashInfer-Bench definition's workloads."""
    if (task := problem / "task.yml").is_file():
        for name in _ABOVE_TASK.findall(task.read_text(errors="replace")):
            yield Path(os.path.normpath(problem / name))
    root, found, rest = problem.as_posix().rpartition("/definitions/")
    if found and rest.endswith(".json"):
        yield Path(f"{root}/workloads/{rest}l")


def _whole_problem(path: Path) -> dict[str, Any]:
    """With the folder that holds it, which may be part of its name. Images are left out."""
    paths = [*_files_at(path), *filter(Path.is_file, _files_outside(path))]
    above = path.parent.parent if path.parent.name[:1].isalnum() else path.parent
    root = os.path.commonpath([above, *paths])
    files = {}
    for each in paths:
        with contextlib.suppress(UnicodeDecodeError):
            if "\0" not in (text := each.read_bytes().decode()):
                files[each.relative_to(root).as_posix()] = text
    return {"path": path.relative_to(root).as_posix(), "files": files}


def _whole_source(path: Path) -> dict[str, str]:
    """Bytes that are not UTF-8, such as a comment in GBK, become U+FFFD."""
    root = path if path.is_dir() else path.parent
    texts = {each: each.read_bytes().decode(errors="replace") for each in _files_at(path)}
    return {
        each.relative_to(root).as_posix(): text.replace("\0", "\ufffd")
        for each, text in texts.items()
    }


def for_host(problem: Problem, source: Source) -> dict[str, Any]:
    """Paths are absolute, since the caller may change its folder after kjudge has started."""
    named = os.path.abspath(problem) if _is_path(problem) else os.fspath(problem)
    given = {"source": source} if isinstance(source, str) else {"files": [os.path.abspath(source)]}
    return {"problem": named, **given}


def for_server(problem: Problem, source: Source) -> dict[str, Any]:
    sent = _whole_problem(Path(problem).resolve()) if _is_path(problem) else os.fspath(problem)
    if isinstance(source, str):
        return {"problem": sent, "source": source}
    return {"problem": sent, "files": _whole_source(Path(source))}
