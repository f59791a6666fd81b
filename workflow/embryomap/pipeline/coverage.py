"""How many of the study's genes each annotation file knows."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from embryomap.enrichment.terms import restrict
from embryomap.errors import InputError
from embryomap.inputs.labels import BDGP_STAGES, bdgp_stage
from embryomap.store.annotations import read_annotations

NO_STAGE = "Not tested: anatomy terms need a stage within one of BDGP's ranges."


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
                rows.append((dataset, source.source, len(genes), matched, ""))
            if not found:
                rows.append((dataset, kind, len(genes), 0, NO_STAGE))
    columns = ["dataset", "source", "n_genes", "n_annotated", "note"]
    return pd.DataFrame(rows, columns=columns).sort_values(["dataset", "source"])


def _stages(kind: str) -> tuple[str | None, ...]:
    return BDGP_STAGES if kind == "anatomy" else (None,)
