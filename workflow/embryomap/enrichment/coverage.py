"""How many of the study's genes each annotation file knows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from embryomap.annotations import count_dropped, restrict
from embryomap.errors import InputError
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.sheets.labels import BDGP_STAGES, bdgp_stage

NO_STAGE = "Not tested: anatomy terms need a stage within one of BDGP's ranges."
FEW = 0.5
"""A source that annotates less than this share of a dataset's genes is pointed out."""


def coverage_table(
    samples: pd.DataFrame, parsed: Mapping[str, str], originals: Mapping[str, str]
) -> pd.DataFrame:
    """A row for each dataset and source. A file that knows no gene at all is an error."""
    rows: list[tuple[object, ...]] = []
    for kind, path in parsed.items():
        by_stage = {stage: read_annotations([path], stage) for stage in _stages(kind)}
        everyone = sorted(set(samples["gene"]))
        sources = [source for found in by_stage.values() for source in found]
        if not any(restrict(source, everyone).incidence.nnz for source in sources):
            raise InputError(
                f"{originals[kind]}: annotates none of the study's {len(everyone)} genes, such as "
                f"{', '.join(everyone[:5])}. Check that it is for the fly, and set "
                "annotations.gene_ids so that symbols, CG numbers and FBgn ids can be matched."
            )
        for (dataset, stage), of_dataset in samples.groupby(["dataset", "stage"]):
            genes = sorted(set(of_dataset["gene"]))
            found = by_stage.get(bdgp_stage(str(stage)), by_stage.get(None, []))
            for source in found:
                matched = np.count_nonzero(restrict(source, genes).incidence.sum(axis=1))
                dropped = count_dropped(source, genes)
                rows.append((dataset, source.source, len(genes), matched, "", dropped))
            if not found:
                rows.append((dataset, kind, len(genes), 0, NO_STAGE, 0))
    columns = ["dataset", "source", "n_genes", "n_annotated", "note", "n_dropped"]
    return pd.DataFrame(rows, columns=columns).sort_values(["dataset", "source"])


def coverage_warnings(table: pd.DataFrame) -> list[str]:
    """What limits enrichment, in sentences, given rows of annotation_coverage.tsv."""
    has_several = table["dataset"].nunique() > 1

    def where(rows: pd.DataFrame) -> str:
        """Names the dataset of the first row, which is the worst."""
        others = rows["dataset"].nunique() - 1
        likewise = f" (likewise in {others} more of the datasets)" * bool(others)
        return f" in {rows['dataset'].iloc[0]}{likewise}" * has_several

    table = table.assign(
        share=table["n_annotated"] / table["n_genes"], n_dropped=table.get("n_dropped", 0)
    )
    sentences = []
    for source, rows in table.groupby("source"):
        if len(unstaged := rows[rows["note"] == NO_STAGE]):
            sentences.append(
                f"Anatomy terms were not tested{where(unstaged)}: they need a stage within one "
                "of BDGP's ranges."
            )
        few = rows[(rows["share"] < FEW) & (rows["note"] != NO_STAGE)]
        if len(few := few.sort_values("share", kind="stable")):
            worst = few.iloc[0]
            sentences.append(
                f"{source} annotates only {worst['n_annotated']:,} of {worst['n_genes']:,} genes"
                f"{where(few)}, so its terms say little about the rest."
            )
        lossy = rows[rows["n_dropped"] > 0]
        if len(lossy := lossy.sort_values("n_dropped", ascending=False, kind="stable")):
            sentences.append(
                f"{source} dropped {lossy['n_dropped'].iloc[0]:,} of the genes' annotations"
                f"{where(lossy)}, whose terms the ontology lacks or has retired without a "
                "replacement. Use an ontology and a GAF of the same date."
            )
    return sentences


def _stages(kind: str) -> tuple[str | None, ...]:
    return BDGP_STAGES if kind == "anatomy" else (None,)
