"""Starts the reference process."""

import gc

# PyTorch makes millions of objects that never die, and collecting among them slows its import.
gc.disable()
from kjudge_reference.server import Reference, serve  # noqa: E402

gc.freeze()
gc.enable()
serve(Reference())
