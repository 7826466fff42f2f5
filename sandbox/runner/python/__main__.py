"""python THIS_FOLDER ORDER.json serves the judge."""

import sys
from pathlib import Path

from kjudge_runner import main
from kjudge_runner.order import read_order

main.serve(read_order(Path(sys.argv[1])), "kjudge_runner.dialects")
