"""Read the anatomy terms that BDGP's curators gave to each gene (insitu_annot.csv).

The file has no header. Its columns are the symbol, CG number, FBgn id, stage code and term.
"""

import logging
from collections import defaultdict

from embryomap.annotations import Annotations, Names, collect
from embryomap.errors import InputError, raise_problems
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.sheets.labels import BDGP_STAGES, STAGE_OF_CODE
from embryomap.io.sheets.tables import read_export

COLUMN_COUNT = 5
STAGE_COLUMN = 3
# These terms of BDGP's describe a stain or a record, and not a part of the embryo.
NON_ANATOMICAL_TERMS = frozenset({
    "maternal", "no staining", "ubiquitous", "faint ubiquitous", "strong ubiquitous", "subset",
    "gap", "pair rule", "segment polarity", "segmentally repeated", "cellular blastoderm",
    "rapidly degraded", "apically cleared", "anterior", "middle", "posterior", "pair_rule",
    "anlage in statu nascendi", "fertilized egg", "epi_combo", "flag_as_nonspecific",
    "flag_for_volker", "need new term(localised)",
})  # fmt: skip

log = logging.getLogger(__name__)


def read_anatomy(path: str, ids: GeneIds) -> list[Annotations]:
    """Return one set of annotations for each of BDGP's stage ranges."""
    rows = read_export(path, _is_annotation)
    if not rows:
        raise InputError(
            f"{path}: annotations.anatomy must be BDGP's insitu_annot.csv (symbol, CG number, "
            "FBgn, stage code, term), but no row has that form. Are two annotation files swapped?"
        )
    # A row with an empty stage is skipped. One that is too short is kept, to be reported.
    staged = [
        (line, cells) for line, cells in rows if len(cells) < COLUMN_COUNT or cells[STAGE_COLUMN]
    ]
    if len(staged) < len(rows):
        log.warning("%s: skipped %d rows that have no stage.", path, len(rows) - len(staged))
    raise_problems([
        f"{path}, line {line}: expected symbol, CG number, FBgn, stage code (1 to 6) and term."
        for line, cells in staged
        if not _is_annotation(cells)
    ])  # fmt: skip
    terms_of: dict[str, dict[Names, set[str]]] = {stage: defaultdict(set) for stage in BDGP_STAGES}
    for _, (symbol, annotation_id, fbgn, code, term, *_) in staged:
        names = [name for name in (fbgn, annotation_id, symbol) if name]
        if term and names:
            terms_of[STAGE_OF_CODE[code]][ids.with_id_first(names)].add(term)
    return [collect("anatomy", genes, stage=stage) for stage, genes in terms_of.items()]


def is_structure(term: str) -> bool:
    """Tell whether one of BDGP's terms names a part of the embryo."""
    return term not in NON_ANATOMICAL_TERMS


def _is_annotation(cells: list[str]) -> bool:
    if len(cells) < COLUMN_COUNT or any(cells[COLUMN_COUNT:]):
        return False
    return cells[STAGE_COLUMN] in STAGE_OF_CODE
