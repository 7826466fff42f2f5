"""What differs between PyTorch, Triton and TileLang."""

import importlib

import torch

from .kernel import Dialect
from .order import Order


def prepare(order: Order) -> Dialect:
    """Imports the libraries, and sets them up for the device."""
    if order.torch_device == "npu":
        # Before the runner starts ACL, since an older torch_npu must be the first to.
        importlib.import_module("torch_npu").npu.set_device(0)
    # As in a reference, fp32 means fp32.
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.backends.cudnn.allow_tf32 = False
    if order.language == "triton":
        from .with_triton import Triton

        return Triton(order)
    if order.language == "tilelang":
        from .with_tilelang import TileLang

        return TileLang()
    torch.set_grad_enabled(False)
    return Dialect()
