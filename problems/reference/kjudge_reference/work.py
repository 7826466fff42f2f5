"""Counts the work of a case from its reference."""

from collections.abc import Iterable
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import flop_registry


class FlopCounter(TorchDispatchMode):  # type: ignore[no-untyped-call]
    """Counts matrix products, convolutions and attention, as FlopCounterMode does. That class
    imports the compiler, which takes seconds."""

    flops = 0

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    def __torch_dispatch__(
        self, operator: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = operator(*args, **(kwargs or {}))
        if count := flop_registry.get(getattr(operator, "_overloadpacket", None)):
            self.flops += count(*args, **(kwargs or {}), out_val=result)
        return result


def count_bytes(tensors: Iterable[torch.Tensor]) -> int:
    """An element that strides repeat counts once."""
    return sum(
        min(tensor.numel() * tensor.element_size(), tensor.untyped_storage().nbytes())
        for tensor in tensors
    )
