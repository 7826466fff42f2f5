"""Starts the reference process."""

import gc

# PyTorch makes millions of objects that never die, and collecting among them slows its import.
gc.disable()
from kjudge_reference.card_server import CardReference  # noqa: E402
from kjudge_reference.server import serve  # noqa: E402

gc.freeze()
gc.enable()
serve(CardReference())
