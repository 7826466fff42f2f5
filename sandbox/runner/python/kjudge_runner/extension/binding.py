"""The Python module of an extension. It takes and refuses the arguments that pybind11 does."""

import functools
import operator
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import torch

# Takes None, or a function's index and arguments: see module_::kjudge_serve.
Serve = Callable[[object], Any]
Converter = Callable[[Any], object]


def _instance(*kinds: type) -> Converter:
    def convert(value: object) -> object:
        if not isinstance(value, kinds):
            raise TypeError
        return value

    return convert


def _float(value: Any) -> float:
    if isinstance(value, str | bytes):
        raise TypeError
    return float(value)


def _bool(value: Any) -> bool:
    if value is not None and not hasattr(type(value), "__bool__"):
        raise TypeError
    return bool(value)


def _integer(bits: int, is_signed: bool) -> Converter:
    least = -(1 << bits - 1) if is_signed else 0

    def convert(value: Any) -> int:
        if isinstance(value, float | str | bytes):
            raise TypeError
        number = int(value) if torch.is_tensor(value) else operator.index(value)
        if not 0 <= number - least < 1 << bits:
            raise TypeError
        # It travels as a signed one.
        return number - (1 << 64) * (number >= 1 << 63)

    return convert


def _converter(kind: str) -> Converter:
    outer, _, inner = kind.partition(" ")
    if outer == "optional":
        present = _converter(inner)
        return lambda value: None if value is None else present(value)
    if outer == "list":
        item, sequence = _converter(inner), _instance(list, tuple, range, torch.Tensor)
        return lambda value: tuple(map(item, sequence(value)))  # type: ignore[call-overload]
    if "int" in kind:
        return _integer(int(kind.partition("int")[2]), is_signed=kind.startswith("int"))
    plain = {"Tensor": _instance(torch.Tensor), "Scalar": _instance(int, float)}
    return (plain | {"str": _instance(str), "float": _float, "bool": _bool})[kind]


class _Overload:
    def __init__(self, index: int, kinds: Sequence[str], extras: Sequence[Any]) -> None:
        self.index, self.kinds = index, kinds
        self._converters = [_converter(kind) for kind in kinds]
        self._named = [extra for extra in extras if extra]  # a name, and perhaps a default

    def take(self, arguments: Sequence[object], options: dict[str, object]) -> tuple[object, ...]:
        if options or len(arguments) < len(self._named):
            options, arguments = dict(options), list(arguments)
            for name, *default in self._named[len(arguments) :]:
                arguments.append(options.pop(name, *default))
            if options:
                raise TypeError
        pairs = zip(self._converters, arguments, strict=True)
        return tuple([convert(value) for convert, value in pairs])


def _shown(value: object) -> str:
    return "Tensor" if isinstance(value, torch.Tensor) else repr(value)[:40]


def _call(
    name: str, overloads: list[_Overload], serve: Serve, /, *arguments: object, **options: object
) -> Any:
    for overload in overloads:
        try:
            taken = overload.take(arguments, options)
        except (TypeError, ValueError, KeyError, RuntimeError):
            continue
        return serve((overload.index, taken))
    wanted = " or ".join(f"({', '.join(overload.kinds)})" for overload in overloads)
    given = [*map(_shown, arguments), *(f"{key}={_shown(each)}" for key, each in options.items())]
    raise TypeError(
        f"{name}(): incompatible function arguments: it takes {wanted}, not ({', '.join(given)})"
    )


def module_of(name: str, serve: Serve) -> ModuleType:
    functions: dict[str, list[_Overload]] = {}
    for index, (function, kinds, extras) in enumerate(serve(None)):
        functions.setdefault(function, []).append(_Overload(index, kinds, extras))
    module = ModuleType(name)
    for function, overloads in functions.items():
        setattr(module, function, functools.partial(_call, function, overloads, serve))
    return module
