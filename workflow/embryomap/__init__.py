"""Expression domains and gene networks from in situ hybridization images of fly embryos."""

from pathlib import Path

__version__ = "0.1.0"


def snakefile() -> str:
    """The workflow's Snakefile, for `include:`. A wheel has it beside the library."""
    library = Path(__file__).resolve().parent
    installed = library.with_name("embryomap_workflow")
    return str((installed if installed.is_dir() else library.parents[1]) / "Snakefile")
