"""Seeds, and the changes that the judge makes to a problem's own inputs."""

import hashlib
import random
import sys
from collections.abc import Callable
from dataclasses import replace

import torch

from . import dtypes, layout
from .problem import Arguments

Change = Callable[[torch.Tensor], torch.Tensor | None]

_SAMPLE = 256
_HIDDEN_SCALE = 8


def derive_seed(key: str, *labels: object) -> int:
    """Knowing one, as a submission may from its inputs, tells nothing of another."""
    digest = hashlib.blake2b(repr((key, *labels)).encode(), digest_size=4).digest()
    return int.from_bytes(digest, "little") >> 1


def seed_all(seed: int) -> None:
    # torch.manual_seed would also look for every kind of accelerator, and takes far longer.
    torch.default_generator.manual_seed(seed)
    for kind in ("cuda", "npu"):
        if (module := getattr(torch, kind, None)) and module.is_initialized():
            module.manual_seed(seed)
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)


def tensors_read(given: Arguments) -> dict[str, torch.Tensor]:
    return {
        name: value
        for name, value in given.values.items()
        if isinstance(value, torch.Tensor) and name not in given.outputs
    }


def fingerprint(given: Arguments) -> bytes:
    """Of some elements from every part of each input."""
    digest = hashlib.blake2b()
    for tensor in tensors_read(given).values():
        stored = layout.stored_bytes(tensor)
        digest.update(bytes(stored[:: (stored.numel() // _SAMPLE) | 1].tolist()))
    return digest.digest()


def changed(given: Arguments, change: Change) -> Arguments | None:
    """Applies `change` to each input of real numbers. None if it changed none. Masks, counts and
    labels that are stored as floats are left alone."""
    values, has_changed = dict(given.values), False
    for name, tensor in tensors_read(given).items():
        if not dtypes.of(tensor).is_float or tensor.numel() < 2:
            continue
        stored = layout.stored_bytes(tensor).view(tensor.dtype)
        if tensor.element_size() == 1:
            stored = dtypes.numbers(stored)
        if (stored == stored.round()).all() or (result := change(stored)) is None:
            continue
        values[name] = result.to(tensor.dtype).as_strided(tensor.shape, tensor.stride())
        has_changed = True
    return replace(given, values=values) if has_changed else None


def both_signs(values: torch.Tensor) -> torch.Tensor | None:
    """An input that is constant or sorted may have to stay so."""
    if values.min() < 0 < values.max() or (values[1:] >= values[:-1]).all():
        return None
    return torch.empty_like(values).random_(2).mul_(2).sub_(1).mul_(values)


HIDDEN: dict[str, Change] = {
    "signs": both_signs,
    "larger": lambda values: values * _HIDDEN_SCALE,
    "smaller": lambda values: values / _HIDDEN_SCALE,
}


def rescale_whole(values: torch.Tensor) -> torch.Tensor:
    return values * random.uniform(0.5, 1)


def rescale_each(values: torch.Tensor) -> torch.Tensor:
    return torch.empty_like(values).uniform_(0.5, 1).mul_(values)


def rounded_otherwise(given: Arguments, most_bits: int = 20) -> Arguments:
    """Moves each input by about as much as a sound kernel's rounding would."""
    bits = [
        dtypes.of(t).fraction_bits for t in tensors_read(given).values() if t.element_size() > 1
    ]
    step = 2.0 ** -min([*filter(None, bits), most_bits])
    moved = changed(given, lambda v: torch.empty_like(v).uniform_(-step, step).mul_(v).add_(v))
    return moved or given
