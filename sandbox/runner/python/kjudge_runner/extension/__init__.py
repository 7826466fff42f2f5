"""torch.utils.cpp_extension's load_inline and load, built in seconds: see docs/pytorch.md."""

import logging

# Its import warns that the host has no card.
logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)
