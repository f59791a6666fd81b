"""python -m benchmarks --data FOLDER [NAME ...]"""

import argparse
from pathlib import Path
from pkgutil import resolve_name

# Each is loaded only when it is asked for, since some need PyTorch.
IN_WHOLE_WORKFLOW = ("grey", "large_study")
SPEED = ("warp", "cocluster", "glasso", "lab_study", "many_genes", "features", *IN_WHOLE_WORKFLOW)
OTHERS = (
    "outlines outlining orientation stages domains network enrichment placement prediction "
    "lent_terms boundaries conditions experiments phenotypes"
)

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("--data", type=Path, required=True, help="the folder of real data")
parser.add_argument("names", nargs="*", help=f"by default {' '.join(SPEED)}; or any of {OTHERS}")
arguments = parser.parse_args()
for name in arguments.names or SPEED:
    function = f"whole_workflow:{name}" if name in IN_WHOLE_WORKFLOW else f"{name}:run"
    for line in resolve_name(f"benchmarks.{function}")(arguments.data):
        print(f"{name}: {line}", flush=True)
