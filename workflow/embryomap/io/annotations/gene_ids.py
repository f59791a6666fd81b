"""FlyBase's id map (fbgn_annotation_ID), which makes one gene of its several names."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from embryomap.errors import InputError
from embryomap.io.sheets.tables import read_rows

FBGN = re.compile(r"FBgn\d{7}")
GREEK = dict(
    zip(
        "αβγδεζηθικλμνξοπρστυφχψω",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho "  # noqa: SIM905
        "sigma tau upsilon phi chi psi omega".split(),
        strict=True,
    )
)
AS_FLYBASE_SPELLS = str.maketrans(GREEK | {"Δ": "Delta", "µ": "mu", "′": "'", "’": "'"})


@dataclass(frozen=True)
class GeneIds:
    """`meanings` gives the FBgn ids that a name may stand for. An empty map resolves nothing."""

    meanings: dict[str, tuple[str, ...]] = field(default_factory=dict)
    symbols: dict[str, str] = field(default_factory=dict)
    annotation_ids: dict[str, str] = field(default_factory=dict)

    def candidates(self, name: str) -> tuple[str, ...]:
        return self.meanings.get(name) or self.meanings.get(flybase_spelling(name), ())

    def resolve(self, names: Iterable[str]) -> str | None:
        """The gene of the first of these names that stands for exactly one."""
        return next((found[0] for name in names if len(found := self.candidates(name)) == 1), None)


def flybase_spelling(name: str) -> str:
    """Case tells symbols apart (dl, Dl), so only that of ids is mended."""
    if identifier := re.fullmatch(r"(fbgn|cg|cr)(\d+)", name, re.IGNORECASE):
        return identifier[1].upper().replace("FBGN", "FBgn") + identifier[2]
    return name.translate(AS_FLYBASE_SPELLS)


def read_gene_ids(path: str | None) -> GeneIds:
    """Read the five- or the six-column form, keeping D. melanogaster. Current names win."""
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
        if species != "Dmel" or re.match(r"[A-Z][a-z]{3}\\", symbol):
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
    """A GAF is wider, and BDGP's anatomy table has a CG number where the species would be."""
    if not 3 <= len(cells) <= 6:
        return False
    return bool(FBGN.fullmatch(cells[1]) or (cells[1].isalpha() and FBGN.fullmatch(cells[2])))
