"""Takes the tensors out of any nesting of tuples, dicts and objects, and puts others in."""

import io
import pickle
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import torch


def dump(data: object, name_of: Callable[[torch.Tensor], str]) -> bytes:
    """A pickle that has a name in place of each tensor."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, value: object) -> str | None:
            return name_of(value) if isinstance(value, torch.Tensor) else None

    stream = io.BytesIO()
    Pickler(stream).dump(data)
    return stream.getvalue()


@dataclass(frozen=True)
class Nesting:
    pickled: bytes

    def fill(self, values: Mapping[str, object]) -> Any:
        """The same nesting around the tensors of those names."""

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, name: str) -> object:
                return values[name]

        return Unpickler(io.BytesIO(self.pickled)).load()


def flatten(data: object, name: str) -> tuple[dict[str, torch.Tensor], Nesting]:
    """The tensors in order, as name[0], name[1] and so on; a bare tensor as `name` itself."""
    tensors: dict[str, torch.Tensor] = {}
    names: dict[int, str] = {}

    def name_of(tensor: torch.Tensor) -> str:
        own = names.setdefault(id(tensor), name if tensor is data else f"{name}[{len(names)}]")
        tensors[own] = tensor
        return own

    return tensors, Nesting(dump(data, name_of))
