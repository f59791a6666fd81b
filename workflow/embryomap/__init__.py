"""Expression domains and gene networks from in situ hybridization images of fly embryos."""

__version__ = "0.1.0"
