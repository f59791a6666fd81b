"""How often an image of wu2016 that is held out finds its own gene among the rest."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import embryomap as em
from benchmarks.common import wu2016
from embryomap.reference.matching import Matcher

DRAWS = 5  # One image of each gene with replicates is held out, so many times.
TRIED = 100  # The images, and the random patches, that are tested for having a match.


def run(data: Path) -> Iterator[str]:
    given = wu2016(data)
    cells = em.read_matrix(data / "wu2016/values.tsv.gz", data / "wu2016/locations.tsv").cells
    values, gene = given.values, pd.factorize(given.samples["gene"])[0]
    several = np.flatnonzero(np.bincount(gene) > 1)
    shares = []
    for rng in np.random.default_rng(0).spawn(DRAWS):
        held = np.array([rng.choice(np.flatnonzero(gene == g)) for g in several])
        rest = np.setdiff1d(np.arange(len(gene)), held)
        means = pd.DataFrame(values[rest]).groupby(gene[rest]).mean().to_numpy()
        to_images = pd.DataFrame(np.asarray(np.corrcoef(values))[np.ix_(rest, held)])
        matcher = Matcher.of(values[rest], gene[rest], cells, seed=0)
        scores = {
            "ours": matcher.likeness(values[held]),
            "correlation with a gene's mean": np.corrcoef(values[held], means)[
                : len(held), len(held) :
            ],
            "with its closest image": to_images.groupby(gene[rest]).max().to_numpy().T,
        }
        own = np.arange(len(held)), several
        shares.append(
            {name: np.mean((s > s[own][:, None]).sum(axis=1) < 10) for name, s in scores.items()}
        )
    listing = ", ".join(
        f"{name} {share:.1%}" for name, share in pd.DataFrame(shares).mean().items()
    )
    yield f"own gene in the top 10 of {gene.max() + 1}, for {len(several)} genes: {listing}"
    # Noise is blurred and cut off into patches, in a way that owes nothing to the decoys.
    distances = cdist(cells.isotropic_centres, cells.isotropic_centres)
    blurs = np.exp(-((distances / rng.uniform(0.03, 0.2, (TRIED, 1, 1))) ** 2))
    patches = np.einsum("ijk,ik->ij", blurs, rng.normal(size=(TRIED, len(distances))))
    patches = np.maximum(patches - np.median(patches, axis=1, keepdims=True), 0)
    for name, queries in (("held-out images", values[held[:TRIED]]), ("random patches", patches)):
        matched = [matcher.likeness(q).max() > matcher.chance(q) for q in queries[:, None]]
        yield f"{sum(matched)} of {TRIED} {name} have a match"
