"""What a submission asks PyTorch to build."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..failure import BuildError

INCLUDE = re.compile(r'(?m)^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n]+)')


@dataclass(frozen=True)
class Unit:
    """One source file."""

    name: str
    content: bytes
    text: str  # with the submission's own headers after it, for finding what it names

    @property
    def is_cuda(self) -> bool:
        return self.name.endswith((".cu", ".cuh"))


@dataclass(frozen=True)
class Request:
    name: str
    units: tuple[Unit, ...]
    cflags: tuple[str, ...]
    cuda_cflags: tuple[str, ...]
    ldflags: tuple[str, ...]
    include_paths: tuple[Path, ...]
    source_folders: tuple[Path, ...]
    with_cuda: bool
    is_python_module: bool

    def error(self, message: str) -> BuildError:
        return BuildError(f"Error building extension '{self.name}': {message}")


def _read_unit(path: Path, include_paths: tuple[Path, ...]) -> Unit:
    files, texts = [path], []
    for file in files:
        texts.append(file.read_text(errors="replace"))
        for name in INCLUDE.findall(texts[-1]):
            places = ((folder / name).resolve() for folder in (file.parent, *include_paths))
            # A library that is named by its path, such as CUTLASS, has thousands of headers.
            files += [at for at in places if at.is_file() and at not in files and len(files) < 200]
    return Unit(path.name, path.read_bytes(), "\n".join(texts))


def read_request(given: dict[str, Any]) -> Request:
    """`given` has the arguments of cpp_extension._jit_compile."""

    def words(key: str) -> tuple[str, ...]:
        # PyTorch hands them to a shell.
        return tuple(shlex.split(" ".join(given[key] or [])))

    paths = [Path(source).resolve() for source in given["sources"]]
    include_paths = tuple(Path(path).resolve() for path in given["extra_include_paths"] or [])
    units = tuple(_read_unit(path, include_paths) for path in paths)
    return Request(
        name=given["name"],
        units=units,
        cflags=words("extra_cflags"),
        cuda_cflags=words("extra_cuda_cflags"),
        ldflags=words("extra_ldflags"),
        include_paths=include_paths,
        source_folders=tuple(dict.fromkeys(path.parent for path in paths)),
        with_cuda=bool(given["with_cuda"]) or any(unit.is_cuda for unit in units),
        is_python_module=given["is_python_module"],
    )
