"""Expression domains and gene networks from in situ hybridization images of fly embryos."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from embryomap.cocluster.fitting import fit_domains
    from embryomap.cocluster.naming import name_domains
    from embryomap.enrichment.enriching import enrich
    from embryomap.measure.given_matrix import read_matrix
    from embryomap.measure.one_image import measure_image
    from embryomap.network.fitting import fit_network
    from embryomap.phenotypes.boundaries import find_boundaries
    from embryomap.phenotypes.comparing import compare_conditions
    from embryomap.reference.searching import search
    from embryomap.run import open_run

__version__ = "0.2.0"
__all__ = [
    "compare_conditions", "enrich", "find_boundaries", "fit_domains", "fit_network",
    "measure_image", "name_domains", "open_run", "read_matrix", "search", "snakefile",
]  # fmt: skip

MODULE_OF = {
    "compare_conditions": "phenotypes.comparing",
    "enrich": "enrichment.enriching",
    "find_boundaries": "phenotypes.boundaries",
    "fit_domains": "cocluster.fitting",
    "fit_network": "network.fitting",
    "measure_image": "measure.one_image",
    "name_domains": "cocluster.naming",
    "open_run": "run",
    "read_matrix": "measure.given_matrix",
    "search": "reference.searching",
}


def __getattr__(name: str) -> Any:
    """Each function is loaded when first asked for, so that a job imports only what it uses."""
    if name not in MODULE_OF:
        raise AttributeError(f"module 'embryomap' has no attribute '{name}'")
    return getattr(import_module(f"embryomap.{MODULE_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__


def snakefile() -> str:
    """The workflow's Snakefile, for `include:`. A wheel has it beside the library."""
    library = Path(__file__).resolve().parent
    installed = library.with_name("embryomap_workflow")
    return str((installed if installed.is_dir() else library.parents[1]) / "Snakefile")
