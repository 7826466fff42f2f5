"""python emulate.py ORDER.json serves the judge, as the runner beside it does on a card."""

import sys
from pathlib import Path

from kjudge_runner import main
from kjudge_runner.order import read_order

main.serve(read_order(Path(sys.argv[1])), "kjudge_emu.dialects")
