"""How often enrichment finds a term in wu2016 when its patterns are dealt to the genes at random.

Each gene keeps its number of images. Co-clustering does not know which gene an image shows, apart
from the faint shape of the tissue, so the maps are fitted once and their images are dealt anew.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import embryomap as em
from embryomap.enrichment.enriching import GeneClusters, enrichment_table
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.annotations.sources import read_sources
from embryomap.settings import CoclusteringSettings, EnrichmentSettings

STUDIES = 200
SETTINGS = EnrichmentSettings(list_up_to_p=0)


def run(data: Path) -> Iterator[str]:
    files = data / "annotations"
    ids = files / "fbgn_annotation_ID.tsv.gz"
    wu = em.read_matrix(data / "wu2016/values.tsv.gz", data / "wu2016/locations.tsv", gene_ids=ids)
    sources = read_sources(
        read_gene_ids(str(ids)),
        "4-6",
        files / "go-basic.obo.gz",
        files / "gene_association.fb.gz",
        files / "insitu_annot.csv.gz",
        None,
    )
    maps = {k: em.fit_domains(wu, k, splits=0).genes for k in CoclusteringSettings.clusters}
    stain_counts = dict(wu.stains["gene"].value_counts())

    def significant(stains: pd.DataFrame) -> pd.DataFrame:
        clusters = GeneClusters.of(stains, wu.symbols, stain_counts)
        return enrichment_table(clusters, sources, SETTINGS)

    real = significant(maps[25]).query("source == 'anatomy'").groupby("name")["fdr"].min()
    yield f"as published, at k = 25: {real.sort_values().map('{:.0e}'.format).to_dict()}"
    rows = []
    for study, rng in enumerate(np.random.default_rng(0).spawn(STUDIES)):
        gene_of = dict(zip(wu.rows["image"], rng.permutation(wu.rows["gene"]), strict=True))
        for k, stains in maps.items():
            found = set(significant(stains.assign(gene=stains["image"].map(gene_of)))["source"])
            rows.append({"study": study, "k": k, "any": bool(found), "anatomy": "anatomy" in found})
    table = pd.DataFrame(rows)
    for kind in ("anatomy", "any"):
        by_k = table.groupby("k")[kind].sum().to_dict()
        at_any_k = table.groupby("study")[kind].any().sum()
        yield f"of {STUDIES} dealt studies, with a term of {kind}: by k {by_k}; at any k {at_any_k}"
