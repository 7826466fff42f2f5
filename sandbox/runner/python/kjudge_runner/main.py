"""Starts the runner. Until it serves, no submitted code has been read, so a fault is the host's."""

import gc
import importlib

from .order import Order


def serve(order: Order, dialects: str) -> None:
    """`dialects` names the module whose `prepare` sets up the order's language."""
    # The libraries make millions of objects that never die. Left to the collector, they slow the
    # import, and later put a long pause into some timed call.
    gc.disable()
    from . import bridge, host, kernel

    with host.importing(order):
        front = kernel.Kernel(order, importlib.import_module(dialects).prepare(order))
    host.try_card(order)
    gc.freeze()
    gc.enable()
    bridge.serve(order, front)
