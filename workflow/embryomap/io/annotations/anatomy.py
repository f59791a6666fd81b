"""BDGP's anatomy terms (insitu_annot.csv): symbol, CG number, FBgn, stage code, term."""

import logging
from collections import defaultdict

from embryomap.annotations import Annotations, Names, collect
from embryomap.errors import InputError, raise_problems
from embryomap.io.annotations.gene_ids import GeneIds
from embryomap.io.sheets.labels import BDGP_STAGES
from embryomap.io.sheets.tables import read_export

STAGE_OF_CODE = {str(code): stage for code, stage in enumerate(BDGP_STAGES, 1)}
NO_STRUCTURES = frozenset({
    "maternal", "no staining", "ubiquitous", "faint ubiquitous", "strong ubiquitous", "subset",
    "gap", "pair rule", "segment polarity", "segmentally repeated", "cellular blastoderm",
    "rapidly degraded", "apically cleared", "anterior", "middle", "posterior", "pair_rule",
    "anlage in statu nascendi", "fertilized egg", "epi_combo", "flag_as_nonspecific",
    "flag_for_volker", "need new term(localised)",
})  # fmt: skip
"""Terms of BDGP's vocabulary that describe a stain or a record, and no part of the embryo."""

log = logging.getLogger(__name__)


def read_anatomy(path: str, ids: GeneIds) -> list[Annotations]:
    """One set of annotations for each stage range."""
    rows = read_export(path, _is_annotation)
    if not rows:
        raise InputError(
            f"{path}: annotations.anatomy must be BDGP's insitu_annot.csv (symbol, CG number, "
            "FBgn, stage code, term), but no row has that form. Are two annotation files swapped?"
        )
    staged = [(line, cells) for line, cells in rows if len(cells) < 5 or cells[3]]
    if len(staged) < len(rows):
        log.warning("%s: skipped %d rows that have no stage.", path, len(rows) - len(staged))
    raise_problems([
        f"{path}, line {line}: expected symbol, CG number, FBgn, stage code (1 to 6) and term."
        for line, cells in staged
        if not _is_annotation(cells)
    ])  # fmt: skip
    terms_of: dict[str, dict[Names, set[str]]] = {stage: defaultdict(set) for stage in BDGP_STAGES}
    for _, (symbol, annotation_id, fbgn, code, term, *_) in staged:
        if term and (names := tuple(filter(None, (fbgn, annotation_id, symbol)))):
            terms_of[STAGE_OF_CODE[code]][ids.resolve(names) or names[0], *names].add(term)
    return [collect("anatomy", genes, stage=stage) for stage, genes in terms_of.items()]


def is_structure(term: str) -> bool:
    return term not in NO_STRUCTURES


def _is_annotation(cells: list[str]) -> bool:
    return len(cells) >= 5 and cells[3] in STAGE_OF_CODE and not any(cells[5:])
