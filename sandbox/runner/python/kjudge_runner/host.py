"""Faults of the host that Python meets as it starts, each with its fix. None is the kernel's."""

import contextlib
import errno
import sys
from collections.abc import Iterator

import torch

from .order import Order


@contextlib.contextmanager
def importing(order: Order) -> Iterator[None]:
    """tilelang-ascend compiles a part of itself into its own folder when it is first imported."""
    try:
        yield
    except OSError as error:
        if error.errno != errno.EROFS:
            raise
        sys.exit(
            f"a library writes to {error.filename} when it is first imported: as its owner, run "
            f"{sys.executable} -c 'import {order.language}' once"
        )


def try_card(order: Order) -> None:
    """PyTorch opens the card at its first launch, which would otherwise be the submission's."""
    if order.torch_device == "cpu":
        return
    try:
        torch.ones(1, device=order.torch_device).item()
    except (RuntimeError, AssertionError) as error:
        cause = str(error).partition("\n")[0][:120]
        sys.exit(
            f"PyTorch {torch.__version__} cannot use the card ({cause}): install the vendor's, or "
            "for NVIDIA run deploy/install-deps --python, which picks one for the driver"
        )
