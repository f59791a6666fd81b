"""python -m benchmarks --data FOLDER [NAME ...]"""

import argparse
from importlib import import_module
from pathlib import Path

SPEED = ("warp", "photograph", "cocluster", "glasso", "lab_study", "many_genes", "whole_workflow")
ACCURACY = (
    *("outlines", "domains", "orientation", "stages", "placement", "outlining"),
    *(
        "phenotypes",
        "boundaries",
        "conditions",
        "experiments",
        "levels",
        "network",
        "prediction",
        "enrichment",
        "lent_terms",
    ),
)

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("--data", type=Path, required=True, help="the folder of real data")
parser.add_argument("names", nargs="*", help=f"by default {SPEED}; or any of {ACCURACY}")
arguments = parser.parse_args()
for name in arguments.names or SPEED:
    for line in import_module(f"benchmarks.{name}").run(arguments.data):
        print(f"{name}: {line}", flush=True)
