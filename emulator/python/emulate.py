"""python emulate.py ORDER.json serves the judge, as the runner beside it does on a card. With a
case too, it only compiles."""

import sys
from pathlib import Path

from kjudge_runner import main
from kjudge_runner.order import read_order

order = read_order(Path(sys.argv[1]))
if len(sys.argv) > 2:
    from kjudge_emu.emulated_triton import report_compilation

    report_compilation(order, sys.argv[2])
else:
    main.serve(order, "kjudge_emu.dialects")
