"""The modules that give the atlas its sections, and the workbook its tables."""

from importlib import import_module
from types import ModuleType

SUBJECTS = ("phenotypes", "cocluster", "network", "enrichment")


def parts(name: str) -> list[ModuleType]:
    of_reference = ["prediction_atlas", "placement_atlas"] if name == "atlas" else [name]
    names = [f"{s}.{name}" for s in SUBJECTS] + [f"reference.{n}" for n in of_reference]
    return [import_module(f"embryomap.{name}") for name in names]
