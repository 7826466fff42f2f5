"""A submission or a baseline: checked, loaded, and called on one case at a time."""

import builtins
import importlib
import inspect
import sys
from collections.abc import Callable
from pathlib import PurePath
from types import ModuleType
from typing import Any, cast

import torch

from . import entries, guard, rules
from .failure import Failure, failure_for
from .order import Entry, Order
from .sources import Source, Sources

Values = dict[str, torch.Tensor | int | float]

# The submission's folder as a package, so that relative imports work and a file may have any name.
PACKAGE = "kjudge_submission"

# Of a problem's reference as its baseline. It takes a case, and gives the function to call.
REFERENCE_ENTRY = "bind_case"

# Taken before a submission can replace it.
_copy = torch._C.TensorBase.copy_


class Dialect:
    """Plain PyTorch, and what a kernel language overrides."""

    # The module whose Target builds what the submission gives to load_inline.
    extensions = f"{__package__}.extension.target"

    def is_compilers(self, error: BaseException) -> bool:
        """Whether the error says that a kernel does not compile."""
        return False

    def reconsider(self, error: BaseException, failure: Failure, values: Values) -> Failure:
        """The last word on a call that raised `error`."""
        return failure

    def after_call(self) -> None:
        """May raise a Failure."""


def _new_module(name: str, **attributes: object) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(attributes)
    return module


def _describe(value: object) -> str:
    if type(value) is torch.Tensor:
        layout = "" if value.is_contiguous() else "non-contiguous "
        return f"a {layout}{value.dtype} tensor of shape {tuple(value.shape)} on {value.device}"
    return "None" if value is None else f"a {type(value).__name__}"


class Kernel:
    """Each method raises only Failure. Until `load`, a call does nothing."""

    def __init__(self, order: Order, dialect: Dialect) -> None:
        self._order = order
        self._dialect = dialect
        self._entry = Entry("", [], returns_outputs=False)
        self._function: Callable[..., object] = lambda: None
        self._loaded: tuple[Source, dict[str, Any]] | None = None
        self._globals: dict[str, Any] = {}
        self._values: Values = {}
        self._case: dict[str, Any] = {}
        self._outputs = order.outputs  # the names of those that the entry returns
        self._arguments: list[Any] = []
        self._returned: list[torch.Tensor] = []
        self._solution: entries.Solution | None = None

    def _failure(self, error: BaseException) -> Failure:
        return failure_for(error, self._order.folder, self._dialect.is_compilers)

    def load(self) -> None:
        sources = Sources(self._order.folder)
        source, self._entry = sources.find_entry(self._order.entries)
        # The other vendors' PyTorch builds with compilers of its own.
        builds = sources.mention("cpp_extension") or sources.mention("build_extension")
        if builds and self._order.device in ("cpu", "emu", "cuda"):
            importlib.import_module(self._dialect.extensions).Target(self._order).install()
        self._loaded = source, self._enforce_rules(sources, source)
        self._start(*self._loaded)

    def _start(self, source: Source, scope: dict[str, Any]) -> None:
        try:
            self._globals = vars(self._execute(source, scope))
        except BaseException as error:
            raise self._failure(error) from None
        self._function = self._check_signature(source, self._globals.get(self._entry.name))

    def _enforce_rules(self, sources: Sources, source: Source) -> dict[str, Any]:
        """Returns the built-ins for the entry's file."""
        order = self._order
        if order.rules == "strict":
            rules.check_strict(source, self._entry.name)
            return guard.enforce_strict(str(order.folder / source.name), order.allowed)
        if order.rules == "open":
            rules.check_open(sources.reached_from(source), order.forbidden, sources.module_names())
            guard.enforce_open(order.forbidden)
        sys.path[:0] = [str((order.folder / source.name).parent), str(order.folder)]
        return vars(builtins)

    def _execute(self, source: Source, scope: dict[str, Any]) -> ModuleType:
        """Runs the very tree that was checked."""
        folder, place = self._order.folder, PurePath(source.name)
        _new_module(PACKAGE, __path__=[str(folder)])
        package = ".".join([PACKAGE, *place.parent.parts])
        module = _new_module(
            package if place.stem == "__init__" else f"{package}.{place.stem}",
            __file__=str(folder / place),
            __package__=package,
            __builtins__=scope,
        )
        if place.stem == "__init__":
            module.__path__ = [str(folder / place.parent)]
        exec(compile(source.tree, folder / place, "exec", dont_inherit=True), vars(module))
        return module

    def _check_signature(self, source: Source, function: object) -> Callable[..., object]:
        name, arguments = self._entry.name, self._entry.arguments
        if not callable(function):
            raise Failure("compile_error", f"{source.name} does not define {name} when imported")
        if not inspect.isfunction(function) or name == REFERENCE_ENTRY or self._entry.is_foreign:
            return function
        try:
            inspect.signature(function, follow_wrapped=False).bind(*arguments)
        except TypeError as error:
            place = f"{source.name}:{function.__code__.co_firstlineno}"
            call = f"{name}({', '.join(arguments)})"
            raise Failure("compile_error", f"{place}: the judge calls {call}: {error}") from None
        return function

    def bind(self, values: Values, case: dict[str, Any] | None = None) -> None:
        """`case` is what the reference process says of it: see kjudge_reference/plan.py."""
        if self._loaded and not self._globals:
            self._start(*self._loaded)
        self._values, self._case = values, case or {}
        self._arguments = [values[name] for name in self._entry.arguments]
        if self._entry.name == REFERENCE_ENTRY:
            self._function = self._globals[REFERENCE_ENTRY](values, self._case)
            self._outputs = self._case["returned"]
        elif self._entry.is_foreign:
            self._bind_solution()

    def _bind_solution(self) -> None:
        device = self._order.torch_device
        try:
            solution = entries.bind(self._entry, self._globals, self._values, self._case, device)
        except BaseException as error:
            raise self._failure(error) from None
        self._solution, self._function = solution, solution.function
        self._arguments, self._outputs = solution.arguments, list(solution.outputs)

    def unbind(self) -> None:
        self._values, self._arguments, self._returned = {}, [], []
        self._solution = None
        # XPUOJ's template keeps one compiled kernel in a global, whatever the shape, so each case
        # gets the file afresh. Under the open rules, running a file twice may not be safe.
        if self._order.rules == "strict":
            self._globals.clear()

    def call(self) -> None:
        try:
            returned = self._function(*self._arguments)
        except BaseException as error:
            raise self._dialect.reconsider(error, self._failure(error), self._values) from None
        self._dialect.after_call()
        if self._entry.name == REFERENCE_ENTRY:
            self._returned = cast(list[torch.Tensor], returned)
        elif self._solution:
            self._returned = self._solution.results(returned)
        elif self._entry.returns_outputs:
            self._returned = self._check_returned(returned)

    def _check_returned(self, returned: object) -> list[torch.Tensor]:
        """Only finished bytes will do. A subclass could compute when it is read, and another type,
        shape or layout would leave work to the copy, which a card's clock does not see."""
        entry, names = self._entry.name, self._outputs
        tensors: list[Any] = list(returned) if isinstance(returned, tuple | list) else [returned]
        if len(tensors) != len(names):
            got = f"{len(tensors)} values" if len(tensors) != 1 else _describe(tensors[0])
            raise Failure("runtime_error", f"{entry} must return ({', '.join(names)}), not {got}")
        for name, tensor in zip(names, tensors, strict=True):
            if isinstance(tensor, torch.Tensor) and type(tensor) is not torch.Tensor:
                subclass = f"{type(tensor).__name__}, a subclass of torch.Tensor"
                raise Failure("rule_violation", f"{entry} returned {name} as {subclass}")
            wanted, got = _describe(self._values[name]), _describe(tensor)
            if got != wanted or tensor.is_neg():
                raise Failure("runtime_error", f"{entry} must return {name} as {wanted}, not {got}")
        return tensors

    def collect(self) -> None:
        """Copies the outputs that the entry returned into the judge's."""
        returned, self._returned = self._returned, []
        if not returned:
            return
        # A mode that the submission left active would get to run here.
        with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch(), torch.no_grad():
            for name, tensor in zip(self._outputs, returned, strict=True):
                output = self._values[name]
                assert isinstance(output, torch.Tensor)
                _copy(output, tensor)
            if self._solution:
                self._solution.after_copy()
