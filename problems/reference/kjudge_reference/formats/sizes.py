"""Finds and replaces the sizes that a problem keeps in its own variables, for --set."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..problem import Case, ProblemError

Numbers = dict[str, int | float]
# The names that a statement binds, nested as its target is.
Target = str | None | tuple["Target", ...]

HOOK = "__kjudge_sizes__"


class Sizes:
    """An element of a tuple is NAME_0, NAME_1 and so on, and NAME alone sets them all. An entry of
    a dict goes by its key."""

    def __init__(self, wanted: Mapping[str, int | float]) -> None:
        self.wanted = dict(wanted)
        self.current: Numbers = {}
        self._known: dict[str, None] = {}

    def bind(self, target: Target, value: Any, within: tuple[str, ...] = ()) -> Any:
        """What the target is to be bound to, in place of `value`."""
        if isinstance(target, tuple):
            if not isinstance(value, tuple | list) or len(value) != len(target):
                return value
            return tuple(map(self.bind, target, value))
        if target is None or target == "_":
            return value
        if type(value) is dict:
            return {key: self.bind(str(key), each) for key, each in value.items()}
        if type(value) in (tuple, list):
            return type(value)(
                self.bind(f"{target}_{index}", each, (target, *within))
                for index, each in enumerate(value)
            )
        if type(value) not in (int, float):
            return value
        names = (target, *within)
        self._known |= dict.fromkeys(reversed(names))
        chosen = next((self.wanted[name] for name in names if name in self.wanted), value)
        self.current[target] = float(chosen) if isinstance(value, float) else chosen
        return self.current[target]

    def bind_each(self, target: Target, values: Iterable[Any]) -> Iterator[Any]:
        return (self.bind(target, value) for value in values)

    def require_known(self) -> None:
        if unknown := ", ".join(f"'{name}'" for name in self.wanted if name not in self._known):
            known = ", ".join(self._known) or "none"
            # cli/commands/check_set.c reads these words.
            raise ProblemError(f"--set: the problem has no size {unknown}; it has {known}")


def target_of(node: ast.expr) -> Target:
    if isinstance(node, ast.Tuple | ast.List):
        return tuple(map(target_of, node.elts))
    return node.id if isinstance(node, ast.Name) else None


def _through(method: str, target: Target, value: ast.expr) -> ast.expr:
    function = ast.Attribute(ast.Name(HOOK, ast.Load()), method, ast.Load())
    spelt = ast.parse(repr(target), mode="eval").body
    return ast.copy_location(ast.Call(function, [spelt, value], []), value)


def watch_assignment(node: ast.Assign | ast.AnnAssign, target: Target = None) -> None:
    """Makes the statement's value pass through the module's Sizes."""
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    for each in [target] if target else map(target_of, targets):
        node.value = node.value and _through("bind", each, node.value)


def watch_loop(node: ast.For | ast.comprehension) -> None:
    node.iter = _through("bind_each", target_of(node.target), node.iter)


def distinct(cases: list[Case], sizes: Mapping[str, int | float]) -> list[Case]:
    """Without those that --set has made the same as an earlier one."""
    kept: dict[object, Case] = {}
    for case in cases:
        key = (*case.values.items(), case.calls > 0) if sizes and case.values else case.name
        kept.setdefault(key, case)
    return list(kept.values())
