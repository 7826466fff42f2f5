"""Card memory that PyTorch did not allocate, as a tensor."""

from types import SimpleNamespace

import torch


def card_bytes(address: int, size: int) -> torch.Tensor:
    """It does not own the memory."""
    layout = {"shape": (size,), "typestr": "|u1", "data": (address, False), "version": 2}
    return torch.as_tensor(SimpleNamespace(__cuda_array_interface__=layout), device="cuda")
