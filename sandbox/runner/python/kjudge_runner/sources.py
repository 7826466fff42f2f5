"""The submitted files as syntax trees, and which of them is the entry."""

import ast
import importlib.util
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePath

from .failure import Failure, describe_syntax
from .order import Entry


@dataclass(frozen=True)
class Source:
    name: str  # relative to the submission's folder
    tree: ast.Module


def _read_text(path: Path) -> str:
    content = path.read_bytes()
    try:
        return importlib.util.decode_source(content)
    except (SyntaxError, UnicodeError, LookupError):
        # Comments in a local encoding, which C ignores too. The file itself is mended, because
        # Triton and TileLang read a kernel's source from it again.
        text = content.decode("utf-8-sig", errors="replace")
        path.unlink()
        path.write_bytes(text.encode())
        return text


def _parse(path: Path, name: str) -> Source | Failure:
    try:
        return Source(name, ast.parse(_read_text(path), name))
    except SyntaxError as error:
        return Failure("compile_error", describe_syntax(error, name))
    except (RecursionError, MemoryError):
        return Failure("compile_error", f"{name}: an expression is nested too deeply for Python")


def top_level(node: ast.AST) -> Iterator[ast.AST]:
    """Every node that belongs to the module's own scope."""
    pending = [node]
    while pending:
        for child in ast.iter_child_nodes(pending.pop()):
            yield child
            if not isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                pending.append(child)


def _claim(source: Source, name: str) -> int:
    """How plainly the file defines `name`; 0 if it does not. A helper's kernel may bear the
    entry's name too."""
    claim = 0
    for node in top_level(source.tree):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            claim = max(claim, (node.name == name) * (2 if node.decorator_list else 3))
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            claim = max(claim, node.id == name)
        elif isinstance(node, ast.alias):
            claim = max(claim, (node.asname or node.name) == name)
    return claim


def _imported_words(source: Source) -> set[str]:
    words: set[str] = set()
    for node in ast.walk(source.tree):
        if isinstance(node, ast.alias):
            words.update(node.name.split("."))
        elif isinstance(node, ast.ImportFrom) and node.module:
            words.update(node.module.split("."))
    return words


def _module_word(name: str) -> str:
    path = PurePath(name)
    return path.parent.name if path.stem == "__init__" else path.stem


class Sources:
    """A file that does not parse matters only if it may be needed."""

    def __init__(self, folder: Path) -> None:
        paths = {str(path.relative_to(folder)): path for path in sorted(folder.rglob("*.py"))}
        self._files = {name: _parse(path, name) for name, path in paths.items() if path.is_file()}
        self._paths = [paths[name] for name in self._files]

    def mention(self, word: str) -> bool:
        return any(word.encode() in path.read_bytes() for path in self._paths)

    def module_names(self) -> set[str]:
        """What an import of one of these files may start with."""
        return {part for name in self._files for part in PurePath(name).with_suffix("").parts}

    def find_entry(self, entries: list[Entry]) -> tuple[Source, Entry]:
        parsed = [file for file in self._files.values() if isinstance(file, Source)]
        for entry in entries:
            claims = [_claim(s, entry.name) * (entry.file in (None, s.name)) for s in parsed]
            best = [s for s, c in zip(parsed, claims, strict=True) if c and c == max(claims)]
            if len(best) == 1:
                return best[0], entry
            if best:
                names = " and ".join(source.name for source in best)
                raise Failure("compile_error", f"{names} each define {entry.name}: send only one")
        for file in self._files.values():
            if isinstance(file, Failure):
                raise file
        wanted = " or ".join(
            entry.name if entry.is_foreign else f"{entry.name}({', '.join(entry.arguments)})"
            for entry in entries
        )
        raise Failure("compile_error", f"no .py file defines {wanted}")

    def reached_from(self, entry: Source) -> list[Source]:
        """The entry, and the files that it may import. A test script beside them is left out."""
        reached = [entry]
        for source in reached:
            words = _imported_words(source)
            for name, file in self._files.items():
                if _module_word(name) not in words or file in reached:
                    continue
                if isinstance(file, Failure):
                    raise file
                reached.append(file)
        return reached
