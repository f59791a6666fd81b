"""How often enrichment finds a term in wu2016 when its patterns are dealt to the genes at random.

Each gene keeps its number of images. Co-clustering does not know which gene an image shows, apart
from the faint shape of the tissue, so the maps are fitted once and their images are dealt anew.
"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import embryomap as em
from embryomap.annotations import Annotations, Names, restrict
from embryomap.enrichment.enriching import GeneClusters, enrichment_table
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.io.annotations.sources import read_sources
from embryomap.patterns import Patterns
from embryomap.settings import CoclusteringSettings, EnrichmentSettings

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
    maps = [
        em.fit_domains(wu, k, splits=0).genes.assign(k=k) for k in CoclusteringSettings.clusters
    ]
    yield from dealt_studies(wu, pd.concat(maps), sources)


def dealt_studies(wu: Patterns, stains: pd.DataFrame, sources: list[Annotations]) -> Iterator[str]:
    """`stains` has each image's `gene` and `cluster` at each `k`."""
    stain_counts = dict(wu.stains["gene"].value_counts())
    # Looking the genes up among all of FlyBase's would otherwise take most of each study's time.
    sources = [_of_genes(source, wu.genes) for source in sources]
    anatomy = [source for source in sources if source.source == "anatomy"]

    def significant(stains: pd.DataFrame, sources: list[Annotations]) -> pd.DataFrame:
        clusters = GeneClusters.of(stains, wu.symbols, stain_counts)
        return enrichment_table(clusters, sources, SETTINGS)

    real = significant(stains, sources).query("source == 'anatomy' and k == 25")
    rates = real.groupby("name")["fdr"].min().sort_values()
    yield f"as published, at k = 25: {rates.map('{:.0e}'.format).to_dict()}"
    for name, chosen, studies in (("anatomy alone", anatomy, 1000), ("all sources", sources, 100)):
        found = []
        for rng in np.random.default_rng(0).spawn(studies):
            gene_of = dict(zip(wu.rows["image"], rng.permutation(wu.rows["gene"]), strict=True))
            dealt = stains.assign(gene=stains["image"].map(gene_of))
            found.append(set(significant(dealt, chosen)["source"]))
        yield (
            f"{name}: of {studies} dealt studies, {sum(map(bool, found))} have a term at some k, "
            f"and {sum('anatomy' in each for each in found)} an anatomy term"
        )


def _of_genes(source: Annotations, genes: list[str]) -> Annotations:
    own = restrict(source, genes, SETTINGS.min_term_size)
    names: list[Names] = [(gene,) for gene in genes]
    dropped = [0] * len(genes)
    return Annotations(own.source, "", names, own.terms, own.term_names, own.incidence, dropped)
