"""Runs a problem's Python, which was written for one CUDA card and for fixed seeds.

Its syntax tree is rewritten, and PyTorch is left alone, so that timing it as the baseline costs
nothing extra: "cuda" becomes the judge's device, and while inputs are generated every seed that
the code sets is mixed with the call's secret one."""

import ast
import builtins
import contextlib
import linecache
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from ..problem import ProblemError, Source
from . import sizes

_SEED_HOOK = "__kjudge_seed__"
_SEEDERS = {"manual_seed", "manual_seed_all", "seed", "default_rng", "RandomState", "Random"}
_UNINITIALISED = {torch.empty, torch.empty_like, torch.empty_strided, torch.Tensor.new_empty}


def _through_seed_hook(seed: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(_SEED_HOOK, ast.Load()), [seed], [])


class _Rewriter(ast.NodeTransformer):
    def __init__(self, device: str) -> None:
        self._device = device

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if node.value in ("cuda", "cuda:0"):
            node.value = self._device
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if node.attr == "is_cuda" and isinstance(node.ctx, ast.Load):
            return ast.Constant(True)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name = getattr(node.func, "attr", getattr(node.func, "id", ""))
        # The meta device, on which sizes are tried, has neither.
        if name in ("Generator", "autocast") and self._device == "meta":
            return _Rewriter("cpu").visit_Call(node)
        self.generic_visit(node)
        if name in _SEEDERS:
            node.args[:1] = map(_through_seed_hook, node.args[:1])
            for keyword in (each for each in node.keywords if each.arg == "seed"):
                keyword.value = _through_seed_hook(keyword.value)
        elif self._device == "cuda" or not isinstance(node.func, ast.Attribute):
            pass
        elif name == "cuda":
            node.func.attr, node.args, node.keywords = "to", [ast.Constant(self._device)], []
        elif ast.unparse(node.func) == "torch.cuda.synchronize":
            return ast.Constant(None)
        return node


class Generation(TorchFunctionMode):
    """Zeroes what torch.empty() gives, which could hold an earlier call's expected outputs."""

    def __init__(self) -> None:
        super().__init__()
        self._versions: dict[int, int] = {}

    def __torch_function__(
        self, func: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        result = func(*args, **kwargs or {})
        if func in _UNINITIALISED and not result.is_meta:
            result.untyped_storage().fill_(0)
            self._versions[id(result)] = result._version
        return result

    def left_empty(self, tensor: torch.Tensor) -> bool:
        return self._versions.get(id(tensor)) == tensor._version and not tensor.bool().any()


class Code:
    """The problem's modules. They import each other by name, and no other problem's."""

    def __init__(self, source: Source) -> None:
        self.sizes = sizes.Sizes(source.sizes)
        self.modules: dict[str, ModuleType] = {}
        self.builtins = vars(builtins) | {
            "__import__": self._import,
            sizes.HOOK: self.sizes,
            _SEED_HOOK: self._seed,
        }
        self._folder, self._device = source.path.parent, source.device.type
        self._secret: int | None = None

    def _seed(self, published: object) -> object:
        if self._secret is None or not isinstance(published, int):
            return published
        return hash((published, self._secret)) % 2**31

    def _import(self, name: str, *arguments: Any, **options: Any) -> ModuleType:
        if name not in self.modules and (path := self._folder / f"{name}.py").is_file():
            return self.load(path)
        return self.modules.get(name) or builtins.__import__(name, *arguments, **options)

    def load(
        self, path: Path, watch: Callable[[ast.Module], None] | None = None, text: str = ""
    ) -> ModuleType:
        """`watch` marks the statements that bind sizes. `text` stands for the file's."""
        if text:  # Triton reads a kernel's source again
            linecache.cache[str(path)] = len(text), None, text.splitlines(True), str(path)
        tree = ast.parse(text or path.read_bytes(), str(path))
        if watch:
            watch(tree)
        tree = ast.fix_missing_locations(_Rewriter(self._device).visit(tree))
        module = self.modules[path.stem] = ModuleType(f"kjudge_problem_{path.stem}")
        vars(module).update(__file__=str(path), __builtins__=self.builtins)
        sys.modules[module.__name__] = module  # where dataclasses look for it
        exec(compile(tree, path, "exec", dont_inherit=True), vars(module))
        return module

    @contextlib.contextmanager
    def generating(self, seed: int) -> Iterator[Generation]:
        self._secret = seed
        try:
            with Generation() as generation:
                yield generation
        finally:
            self._secret = None


def require(module: ModuleType, *names: str) -> None:
    for name in names:
        if not hasattr(module, name):
            raise ProblemError(f"{Path(module.__file__ or '').name} does not define {name}")
