"""Domains at k = 20, compared with tiles, the paper's method and Wu's principal patterns."""

import json
import subprocess
import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

import embryomap as em
from benchmarks.versions import REPOSITORY
from embryomap.cocluster.consensus import adjusted_rand_index
from embryomap.io.results.matrix import read_matrix
from embryomap.patterns import Patterns
from embryomap.tissue import above_tissue, tissue_of

K = 20
SEEDS = 3
SPLITS = 5
PAPER = {"method": "paper", "max_steps": 300}
GREY_STAGES = ("4-6", "9-10", "13-16")


def run(data: Path) -> Iterator[str]:
    wu2016 = em.read_matrix(data / "wu2016/values.tsv.gz", data / "wu2016/locations.tsv")
    datasets = [
        ("wu2016", "4-6", wu2016),
        *(("grey", *pair) for pair in grey_datasets(data.resolve())),
    ]
    for name, stage, patterns in datasets:
        yield f"{name} {stage}: {scores(patterns, stage, data)}"
        yield f"{name} {stage}, the paper's way: {scores(patterns, stage, data, **PAPER)}"
    yield against_principal_patterns(wu2016, data)


def grey_datasets(data: Path) -> list[tuple[str, Patterns]]:
    names = {stage: f"results/{stage}_lateral/mesh311/matrix.tsv.gz" for stage in GREY_STAGES}
    config = {
        "samples": str(data / "flyexpress-grey/samples.tsv"),
        "annotations": {"gene_ids": str(data / "annotations/fbgn_annotation_ID.tsv.gz")},
    }
    with TemporaryDirectory() as folder:
        Path(folder, "config.yaml").write_text(json.dumps(config))
        command = [sys.executable, "-m", "snakemake", *names.values(), "-c2"]
        command += ["--snakefile", str(REPOSITORY / "Snakefile")]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        return [(stage, read_matrix(Path(folder, name))) for stage, name in names.items()]


def scores(patterns: Patterns, stage: str, data: Path, **settings: Any) -> str:
    found = [
        em.fit_domains(patterns, K, seed=seed, splits=0 if seed else SPLITS, **settings)
        for seed in range(SEEDS)
    ]
    fits = pd.concat([each.fit for each in found])
    maps = [each.domains["cluster"].to_numpy() for each in found]
    between_seeds = np.mean([adjusted_rand_index(*pair) for pair in combinations(maps, 2)])
    anatomy, ids = (
        data / "annotations" / name for name in ("insitu_annot.csv.gz", "fbgn_annotation_ID.tsv.gz")
    )
    nulls = [em.enrich(f, anatomy=anatomy, gene_ids=ids, stage=stage).null for f in found]
    terms, first = pd.concat(nulls).query("rule == 'fdr'"), fits.iloc[0]
    return (
        f"explained {first['explained']:.3f} (tiles {first['tiles_explained']:.3f}); "
        f"halves agree {first['half_agreement']:.3f}; seeds agree {between_seeds:.2f}; "
        f"contiguity {fits['contiguity'].mean():.3f}; with an anatomy term "
        f"{terms['enriched_clusters'].mean():.1f} (tiles {terms['enriched_tiles'].mean():.1f}); "
        f"{fits['restarts_converged'].sum()} of {fits['restarts'].sum()} restarts converged"
    )


def against_principal_patterns(patterns: Patterns, data: Path) -> str:
    published = pd.read_csv(data / "wu2016/principal_patterns.tsv", sep="\t", index_col=0)
    shares = em.fit_domains(patterns, 21, splits=0).domain_weights.set_index("location")
    fitted = above_tissue(patterns.values, tissue_of(patterns.values, patterns.gene_of_row))
    theirs = published.loc[patterns.locations].to_numpy()
    ours = shares.loc[patterns.locations].to_numpy() * fitted.sum(axis=0)[:, None]
    correlation = np.corrcoef(ours.T, theirs.T)[:21, 21:]
    matched = correlation[linear_sum_assignment(-correlation)]
    agreement = adjusted_rand_index(ours.argmax(axis=1), theirs.argmax(axis=1))
    return (
        f"k = 21, matched one to one with the principal patterns: median correlation "
        f"{np.median(matched):.2f}, least {matched.min():.2f}, {np.sum(matched >= 0.8)} at 0.8 or "
        f"more; adjusted Rand index of the maps {agreement:.2f}"
    )
