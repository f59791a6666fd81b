"""Count how many of the study's genes each annotation file knows, and warn if they are few."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from embryomap.annotations import count_dropped, restrict
from embryomap.errors import InputError
from embryomap.io.annotations.sources import read_annotations
from embryomap.io.sheets.labels import BDGP_STAGES, bdgp_stage

COLUMNS = ["dataset", "source", "n_genes", "n_annotated", "note", "n_dropped"]
NO_STAGE = "Not tested: anatomy terms need a stage within one of BDGP's ranges."
LOW_COVERAGE = 0.5  # A source that annotates a smaller share of a dataset's genes gets a warning.


def coverage_table(
    samples: pd.DataFrame, parsed: Mapping[str, str], originals: Mapping[str, str]
) -> pd.DataFrame:
    """Make annotation_coverage.tsv, with a row for each dataset and source.

    `samples` has the `dataset`, `stage` and `gene` of each stain. For each kind of annotation,
    `parsed` has the path of our parsed copy, and `originals` the path of the user's file. A file
    that knows none of the genes is an error.
    """
    all_genes = sorted(set(samples["gene"]))
    rows: list[tuple[object, ...]] = []
    for kind, path in parsed.items():
        # Anatomy terms differ between stages. Other kinds hold for all, under the key None.
        stages = BDGP_STAGES if kind == "anatomy" else [None]
        by_stage = {stage: read_annotations([path], stage) for stage in stages}
        all_sources = [source for sources in by_stage.values() for source in sources]
        if not any(restrict(source, all_genes).terms for source in all_sources):
            raise InputError(
                f"{originals[kind]}: annotates none of the study's {len(all_genes)} genes, such as "
                f"{', '.join(all_genes[:5])}. Check that it is for the fly, and set "
                "annotations.gene_ids so that symbols, CG numbers and FBgn ids can be matched."
            )
        for (dataset, stage), stains in samples.groupby(["dataset", "stage"]):
            genes = sorted(set(stains["gene"]))
            sources = by_stage.get(bdgp_stage(str(stage)) if kind == "anatomy" else None, [])
            for source in sources:
                annotated = np.count_nonzero(restrict(source, genes).incidence.sum(axis=1))
                dropped = count_dropped(source, genes)
                rows.append((dataset, source.source, len(genes), annotated, "", dropped))
            if not sources:
                rows.append((dataset, kind, len(genes), 0, NO_STAGE, 0))
    return pd.DataFrame(rows, columns=COLUMNS).sort_values(["dataset", "source"])


def coverage_warnings(table: pd.DataFrame) -> list[str]:
    """Say in sentences what limits enrichment, given rows of annotation_coverage.tsv."""

    def where(rows: pd.DataFrame) -> str:
        """Name the dataset of the first row, which is the worst, if the table has several."""
        if table["dataset"].nunique() == 1:
            return ""
        text = f" in {rows['dataset'].iloc[0]}"
        if others := rows["dataset"].nunique() - 1:
            text += f" (likewise in {others} more of the datasets)"
        return text

    # Older results have no column `n_dropped`.
    table = table.assign(
        share=table["n_annotated"] / table["n_genes"], n_dropped=table.get("n_dropped", 0)
    )
    sentences = []
    for source, rows in table.groupby("source"):
        has_no_stage = rows["note"] == NO_STAGE
        if has_no_stage.any():
            sentences.append(
                f"Anatomy terms were not tested{where(rows[has_no_stage])}: they need a stage "
                "within one of BDGP's ranges."
            )
        low = rows[(rows["share"] < LOW_COVERAGE) & ~has_no_stage]
        if len(low):
            low = low.sort_values("share", kind="stable")
            worst = low.iloc[0]
            sentences.append(
                f"{source} annotates only {worst['n_annotated']:,} of {worst['n_genes']:,} genes"
                f"{where(low)}, so its terms say little about the rest."
            )
    dropped = table[table["n_dropped"] > 0].sort_values("n_dropped", ascending=False, kind="stable")
    if len(dropped):
        worst_dataset = dropped[dropped["dataset"] == dropped["dataset"].iloc[0]]
        sentences.append(
            f"{', '.join(worst_dataset['source'])} dropped {worst_dataset['n_dropped'].sum():,} of "
            f"the genes' annotations{where(dropped)}, whose terms the ontology lacks or has "
            "retired without a replacement. Use an ontology and a GAF of the same date."
        )
    return sentences
