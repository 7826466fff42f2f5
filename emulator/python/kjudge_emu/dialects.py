"""Which stand-in each language gets."""

import re

from kjudge_runner import dialects
from kjudge_runner.kernel import Dialect
from kjudge_runner.order import Order

from . import cardless
from .cards import CARDS

_NAMES_A_CARD = re.compile(rb"cuda|npu\b")


def prepare(order: Order) -> Dialect:
    """Imports the libraries, and sets them up to do without a card."""
    dialect = _for_language(order)
    if order.device == "emu":
        dialect.extensions = f"{__package__}.emulated_extension"
        cardless.forgo_the_hosts_ways(order.folder)
    return dialect


def _for_language(order: Order) -> Dialect:
    if order.language == "triton":
        from .emulated_triton import EmulatedTriton

        return EmulatedTriton(order)
    if order.language == "tilelang":
        from .emulated_tilelang import EmulatedTileLang

        return EmulatedTileLang(order)
    # Pretending adds to every call's time, so it is only for a file that names a card.
    texts = (path.read_bytes() for path in order.folder.rglob("*.py") if path.is_file())
    if order.rules != "none" and any(map(_NAMES_A_CARD.search, texts)):
        if order.device == "emu":
            cardless.poison_new_tensors()
        cardless.pretend(order.folder, CARDS[order.arch])
    return dialects.prepare(order)
