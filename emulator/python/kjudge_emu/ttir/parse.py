"""From the text of a TTIR module, which has an operation on each line, to a tree."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from .. import numeric
from ..launches import Unsupported

_NUMBERS = {
    "f16": numeric.F16,
    "bf16": numeric.BF16,
    "f32": numeric.F32,
    "f64": numeric.F64,
    "f8E4M3FN": numeric.E4M3,
    "f8E5M2": numeric.E5M2,
    "i1": numeric.BOOL,
    "index": numeric.INTEGERS[64],
    # The operation says whether an integer has a sign.
    **{f"{s}i{bits}": kind for bits, kind in numeric.INTEGERS.items() for s in ("", "s", "u")},
}
_SCALAR = r"(?:b?f\d+\w*|[su]?i\d+|index)\b"
_TYPE = re.compile(rf"(?:tensor<|tensordesc<(?=\d))((?:\d+x)*)|(!tt\.ptr<)|({_SCALAR})")
_STRING = r'"(?:[^"\\]|\\.)*"'
_LOCATION = re.compile(rf" loc\((?:{_STRING}|[^()\"]|\((?:{_STRING}|[^()\"])*\))*\)")
_VALUE = re.compile(r"%[\w$.-]+(?:#\d+)?")
_OPERATION = re.compile(r'(?:(%[^=]*) = )?"?([\w.]+)"?(.*)')


@dataclass(frozen=True)
class Type:
    shape: tuple[int, ...]
    element: str  # of a pointer: what it points at
    is_pointer: bool

    @property
    def pointee(self) -> numeric.Number:
        if self.element not in _NUMBERS:
            raise Unsupported(f"it uses the type {self.element}")
        return _NUMBERS[self.element]

    @property
    def number(self) -> numeric.Number:
        return numeric.INTEGERS[64] if self.is_pointer else self.pointee


def types_in(text: str) -> list[Type]:
    found: list[Type] = []
    shape: tuple[int, ...] = ()
    is_pointer = False
    for extents, pointer, element in _TYPE.findall(text):
        if element:
            found.append(Type(shape, element, is_pointer))
            shape, is_pointer = (), False
        elif pointer:
            is_pointer = True
        else:
            shape = tuple(map(int, extents.split("x")[:-1]))
    return found


def values_in(text: str) -> list[str]:
    return _VALUE.findall(re.sub(_STRING, "", text))


@dataclass
class Block:
    label: str = ""
    parameters: list[str] = field(default_factory=list)
    operations: list["Operation"] = field(default_factory=list)


@dataclass
class Operation:
    name: str
    results: list[str]
    text: str  # what follows the name, without regions and locations
    place: str = ""  # FILE:LINE in the submission
    regions: list[list[Block]] = field(default_factory=list)

    @property
    def operands(self) -> list[str]:
        return values_in(self.text)

    @property
    def types(self) -> list[Type]:
        """Those that are written after the last colon. A result's comes last."""
        return types_in(re.sub(rf"{_STRING}|\{{[^{{}}]*\}}", "", self.text).rpartition(" : ")[2])

    @property
    def keyword(self) -> str:
        """The word after the name, such as a comparison's predicate."""
        return re.split(r"\W+", self.text.strip())[0]

    def attribute(self, name: str) -> str:
        """Empty if it has none of that name."""
        found = re.search(rf'\b{name} = (?:"([^"]*)"|array<i\d+:? ?([^>]*)>|([-\w]+))', self.text)
        return "".join(found.groups("")) if found else ""

    def integers(self, name: str) -> list[int]:
        return [int(word) for word in re.findall(r"-?\d+", self.attribute(name))]


class _Places:
    """A location may be a chain of calls. Its place is the innermost that is in `folder`."""

    def __init__(self, text: str, folder: Path) -> None:
        self._aliases = dict(re.findall(r"(?m)^(#loc\d*) = (.*)", text))
        self._prefix = f"{folder}{os.sep}"

    def find(self, location: str) -> str:
        for alias, file, line in re.findall(r'(#loc\d*)|"([^"]*)":(\d+):\d+', location):
            if alias and (place := self.find(self._aliases[alias])):
                return place
            # MLIR writes each byte that is not ASCII as \XX.
            raw = re.sub(rb"\\([0-9A-F]{2})", lambda m: bytes([int(m[1], 16)]), file.encode())
            if (path := os.fsdecode(raw)).startswith(self._prefix):
                return f"{path.removeprefix(self._prefix)}:{line}"
        return ""


def _results(text: str) -> list[str]:
    names: list[str] = []
    for name, _, count in (part.partition(":") for part in text.split(", ") if part):
        names += [f"{name}#{index}" for index in range(int(count))] if count else [name]
    return names


def parse(text: str, folder: Path) -> list[Operation]:
    """Returns the module's functions."""
    places = _Places(text, folder)
    top = Operation("", [], "", regions=[[Block()]])
    enclosing = [top]
    for written in map(str.strip, text.split("\n")):
        if not written or written[0] == "#":
            continue
        line, parent = _LOCATION.sub("", written), enclosing[-1]
        if line[0] == "^":
            label, region = re.split("[(:]", line)[0], parent.regions[-1]
            if not region[-1].operations:
                region.pop()
            region.append(Block(label, values_in(line)))
            continue
        if line[0] == "}":
            operation = enclosing.pop()
            operation.text += line[1:].removesuffix("{")
        else:
            found = _OPERATION.match(line.removesuffix("{"))
            assert found
            operation = Operation(found[2], _results(found[1] or ""), found[3])
            parent.regions[-1][-1].operations.append(operation)
        if line[-1] == "{":
            operation.regions.append([Block()])
            enclosing.append(operation)
        else:
            operation.place = places.find(written.rpartition(" loc(")[2])
    return top.regions[0][0].operations[0].regions[0][0].operations
