"""Counts the launches of the submission's own kernels, whatever their language."""

from collections.abc import Callable
from typing import Any

_seen = 0
_counters: list[Callable[[], int]] = []


def note(count: int = 1) -> None:
    global _seen
    _seen += count


def include(counter: Callable[[], int]) -> None:
    """For compiled code that keeps a total of its own."""
    _counters.append(counter)


def total() -> int:
    count = _seen
    for counter in _counters:
        count += counter()
    return count


class Counted:
    """A launcher, each of whose calls counts if `is_launch` says so of its arguments."""

    def __init__(self, launcher: Any, is_launch: Callable[[Any], bool] = lambda _: True) -> None:
        self._launcher, self._is_launch = launcher, is_launch

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        global _seen
        result = self._launcher(*arguments, **options)
        _seen += self._is_launch(arguments)
        return result

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_launcher"), name)
