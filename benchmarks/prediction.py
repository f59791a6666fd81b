"""How well anatomy terms are predicted in cross-validation, beside the ten nearest genes."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import embryomap as em
from benchmarks.domains import grey_datasets
from embryomap.annotations import Annotations, restrict
from embryomap.io.annotations.anatomy import read_anatomy
from embryomap.io.annotations.gene_ids import read_gene_ids
from embryomap.network.graph import informative
from embryomap.patterns import Patterns
from embryomap.reference.tables import FEWEST_GENES
from embryomap.reference.term_model import FOLDS, learn, stratified_folds

NEAREST = 10
SEEDS = 3


def run(data: Path) -> Iterator[str]:
    ids = data / "annotations/fbgn_annotation_ID.tsv.gz"
    wu = em.read_matrix(data / "wu2016/values.tsv.gz", data / "wu2016/locations.tsv", gene_ids=ids)
    stages = read_anatomy(str(data / "annotations/insitu_annot.csv.gz"), read_gene_ids(str(ids)))
    anatomy = {each.stage: each for each in stages}
    yield f"wu2016: {scores(wu, anatomy['4-6'])}"
    for stage, patterns in grey_datasets(data.resolve()):
        yield f"grey {stage}: {scores(patterns, anatomy[stage])}"


def scores(patterns: Patterns, anatomy: Annotations) -> str:
    labels = informative(restrict(anatomy, patterns.genes, FEWEST_GENES)).toarray() > 0
    known = restrict(anatomy, patterns.genes).incidence.sum(axis=1) > 0
    truth, alike = labels[known], np.asarray(np.corrcoef(patterns.gene_means()[known]))
    images = patterns.values, patterns.gene_of_row, patterns.cells.isotropic_centres
    found = []
    for seed in range(SEEDS):
        ours = learn(*images, labels, known, seed)[1][known]
        folds = stratified_folds(truth, np.random.default_rng(seed))
        nearest = np.argsort(np.where(folds[:, None] == folds, np.inf, -alike))[:, :NEAREST]
        peer, held = truth[nearest].mean(axis=1), [folds == fold for fold in range(FOLDS)]
        found.append([
            *(roc_auc_score(truth, each) for each in (ours, peer)),
            *(np.mean([roc_auc_score(truth[h], each[h]) for h in held]) for each in (ours, peer)),
            truth[(ours >= 0.7) & (ours <= 0.9)].mean(),
        ])  # fmt: skip
    pooled, peer_pooled, by_fold, peer_by_fold, right = np.mean(found, axis=0)
    return (
        f"{truth.shape[1]} terms; AUC {pooled:.4f} (nearest genes {peer_pooled:.3f}); within folds "
        f"{by_fold:.3f} ({peer_by_fold:.3f}); {right:.0%} right of those given 0.7 to 0.9"
    )
