"""Recognise a gene by any of its names, with FlyBase's id map (fbgn_annotation_ID)."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from embryomap.errors import InputError
from embryomap.io.sheets.tables import read_rows

FBGN = re.compile(r"FBgn\d{7}")
FOREIGN_SYMBOL = re.compile(r"[A-Z][a-z]{3}\\")  # Other species' symbols start like Dsim\eve.
GREEK_LETTERS = {
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "ζ": "zeta",
    "η": "eta", "θ": "theta", "ι": "iota", "κ": "kappa", "λ": "lambda", "μ": "mu", "ν": "nu",
    "ξ": "xi", "ο": "omicron", "π": "pi", "ρ": "rho", "σ": "sigma", "τ": "tau", "υ": "upsilon",
    "φ": "phi", "χ": "chi", "ψ": "psi", "ω": "omega", "Δ": "Delta",
}  # fmt: skip
# FlyBase's files are plain ASCII. The micro sign often stands in for mu.
TO_FLYBASE_ASCII = str.maketrans(GREEK_LETTERS | {"µ": "mu", "′": "'", "’": "'"})


@dataclass(frozen=True)
class GeneIds:
    """FlyBase's names for each gene. Without a file the map is empty, and resolves no name."""

    meanings: dict[str, tuple[str, ...]] = field(default_factory=dict)  # FBgn ids, by any name.
    symbols: dict[str, str] = field(default_factory=dict)  # Current symbols, by FBgn id.
    annotation_ids: dict[str, str] = field(default_factory=dict)  # CG numbers, by FBgn id.

    def candidates(self, name: str) -> tuple[str, ...]:
        """Return the FBgn ids that a name may stand for."""
        return self.meanings.get(name) or self.meanings.get(flybase_spelling(name), ())

    def resolve(self, names: Iterable[str]) -> str | None:
        """Return the FBgn id of the first of these names that stands for exactly one gene."""
        for name in names:
            genes = self.candidates(name)
            if len(genes) == 1:
                return genes[0]
        return None

    def with_id_first(self, names: Sequence[str]) -> tuple[str, ...]:
        """Put a gene's current FBgn id before its names. If it is unknown, repeat the first."""
        return self.resolve(names) or names[0], *names


def flybase_spelling(name: str) -> str:
    """Spell a name as FlyBase's files do.

    The case of an id is mended, but never that of a symbol: dl and Dl are different genes.
    """
    if identifier := re.fullmatch(r"(fbgn|cg|cr)(\d+)", name, re.IGNORECASE):
        return identifier[1].upper().replace("FBGN", "FBgn") + identifier[2]
    return name.translate(TO_FLYBASE_ASCII)


def read_gene_ids(path: str | None) -> GeneIds:
    """Read the genes of D. melanogaster from FlyBase's id map.

    Its columns are the symbol, species, FBgn id, former ids, CG number and former CG numbers.
    Some releases lack the species. A name that is one gene's current name and another's former
    name means the first.
    """
    if path is None:
        return GeneIds()
    current: dict[str, set[str]] = defaultdict(set)
    former: dict[str, set[str]] = defaultdict(set)
    symbols, annotation_ids = {}, {}
    for _, cells in read_rows(path, _is_map_row):
        if not _is_map_row(cells):
            continue
        species = "Dmel" if FBGN.fullmatch(cells[1]) else cells.pop(1)
        symbol, gene, old_genes, annotation, old_annotations = [*cells, "", "", ""][:5]
        if species != "Dmel" or FOREIGN_SYMBOL.match(symbol):
            continue
        symbols[gene], annotation_ids[gene] = symbol, annotation
        for name in (gene, symbol, annotation):
            current[name].add(gene)
        for name in f"{old_genes},{old_annotations}".split(","):
            former[name].add(gene)
    if not symbols:
        raise InputError(
            f"{path}: this is not FlyBase's fbgn_annotation_ID table for D. melanogaster, which "
            "annotations.gene_ids must be. Are two annotation files swapped?"
        )
    meanings = {name: tuple(sorted(genes)) for name, genes in (former | current).items() if name}
    return GeneIds(meanings, symbols, annotation_ids)


def _is_map_row(cells: list[str]) -> bool:
    """Tell a row of the id map from the rows of the files that it may be swapped with.

    A GAF is wider, and BDGP's anatomy table has a CG number where the species would be.
    """
    if not 3 <= len(cells) <= 6:
        return False
    return bool(FBGN.fullmatch(cells[1]) or (cells[1].isalpha() and FBGN.fullmatch(cells[2])))
