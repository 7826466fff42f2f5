"""Which stand-in each language gets."""

from kjudge_runner import dialects
from kjudge_runner.kernel import Dialect
from kjudge_runner.order import Order


def prepare(order: Order) -> Dialect:
    """Imports the libraries, and sets them up to do without a card."""
    if order.language == "triton":
        from .emulated_triton import EmulatedTriton

        return EmulatedTriton(order)
    if order.language == "tilelang":
        from .emulated_tilelang import EmulatedTileLang

        return EmulatedTileLang(order)
    return dialects.prepare(order)
